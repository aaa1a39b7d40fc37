package apply

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// The applied set is stored in a Secret, since it has digests of Secrets.
const (
	appliedSetName   = "render-applied"
	appliedSetKey    = "ledger.json.gz"
	appliedSetFormat = 1
)

// readAppliedSet returns an empty set if the cluster has none.
func readAppliedSet(ctx context.Context, api *kube.Client) (*appliedSet, error) {
	secret, err := kube.Get[corev1.Secret](ctx, api, kube.SystemSecrets+"/"+appliedSetName)
	if apierrors.IsNotFound(err) {
		return &appliedSet{Format: appliedSetFormat}, nil
	}
	if err != nil {
		return nil, err
	}
	s := &appliedSet{resourceVersion: secret.ResourceVersion}
	err = s.decode(secret.Data[appliedSetKey])
	if s.Format > appliedSetFormat { // before err, since a newer format may not decode
		return nil, diag.Errorf("a newer renderer has applied to this cluster; use that version")
	}
	incomplete := slices.ContainsFunc(s.Entries, func(e *entry) bool { return e == nil || len(e.Digests) == 0 })
	if err != nil || incomplete {
		return nil, diag.Errorf("the Secret kube-system/%s is damaged; "+
			"delete it, after which nothing that was applied so far is pruned", appliedSetName)
	}
	s.storedSerial = s.Serial
	return s, nil
}

// write stores the set. Its error is final if another apply has entered an output since this one read the set.
func (s *appliedSet) write(ctx context.Context, api *kube.Client) error {
	data, err := s.encode()
	if err != nil {
		return err
	}
	version, err := api.Store(ctx, kube.SystemSecrets, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: appliedSetName, ResourceVersion: s.resourceVersion},
		Data:       map[string][]byte{appliedSetKey: data},
	})
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return s.afterConflict(ctx, api, err)
	}
	if err != nil {
		return err
	}
	s.resourceVersion = version
	s.storedSerial = s.Serial
	return nil
}

// afterConflict tells another apply from a write that entered no other output, such as a label, or an earlier try
// of this one whose answer was lost. In that case it readies the set for the next try.
func (s *appliedSet) afterConflict(ctx context.Context, api *kube.Client, conflict error) error {
	stored, err := readAppliedSet(ctx, api)
	if err != nil {
		return err
	}
	isOwn := stored.current() == s.current() && stored.Serial == s.Serial
	if !isOwn && stored.Serial != s.storedSerial {
		return diag.Errorf("another apply, of the revision %s, has begun meanwhile, so this one stops",
			stored.current())
	}
	s.resourceVersion = stored.resourceVersion
	return fmt.Errorf("the applied set has changed: %w", conflict)
}

func (s *appliedSet) encode() ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(compressor).Encode(s), compressor.Close())
	return packed.Bytes(), err
}

func (s *appliedSet) decode(packed []byte) error {
	text, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	return json.NewDecoder(text).Decode(s)
}
