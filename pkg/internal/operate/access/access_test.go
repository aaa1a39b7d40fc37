package access

import (
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

func TestTheKeySaysWhichOfSeveralCAsSigns(t *testing.T) {
	issuer := pki.Issuer{Algorithm: record.ECDSAP256, Now: time.Now()}
	var cas []pki.Pair
	for range 3 {
		ca, err := issuer.NewCA(pki.KubernetesCA)
		if err != nil {
			t.Fatal(err)
		}
		cas = append(cas, ca)
	}
	for i, want := range cas {
		key, err := pki.EncodeKey(want.Key)
		if err != nil {
			t.Fatal(err)
		}
		got, err := signer(asset.Set{
			"tls/kube-controller-manager/ca.crt": {Data: pki.EncodeCerts(cas[0].Cert, cas[1].Cert)},
			"tls/kube-controller-manager/ca.key": {Data: key},
		})
		if i == 2 {
			if err == nil || !strings.Contains(err.Error(), "no certificate") {
				t.Errorf("for a key with no certificate, got %v", err)
			}
		} else if err != nil || !got.Cert.Equal(want.Cert) {
			t.Errorf("CA %d: got another, or %v", i, err)
		}
	}
}
