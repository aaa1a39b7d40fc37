package pki

import (
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

const day = 24 * time.Hour

func must(t *testing.T) func(Pair, error) Pair {
	return func(pair Pair, err error) Pair {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return pair
	}
}

func TestWhenALeafIsStale(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 5e8, time.UTC)
	issuer := Issuer{Algorithm: record.ECDSAP256, Lifetime: 90 * day, Now: now}
	ca, otherCA := must(t)(issuer.NewCA(KubernetesCA)), must(t)(issuer.NewCA(KubernetesCA))
	leaf := Leaf{CA: KubernetesCA, User: "server", Serves: []string{"a.test", "2001:db8::1"}}
	pair := must(t)(issuer.Issue(leaf, ca))
	if want := time.Date(2029, 12, 31, 23, 55, 0, 0, time.UTC); !pair.Cert.NotBefore.Equal(want) {
		t.Errorf("valid from %v, want %v", pair.Cert.NotBefore, want)
	}
	for want, change := range map[string]func(*Issuer, *Leaf, *Pair){
		"":                            func(i *Issuer, _ *Leaf, _ *Pair) { i.Now = i.Now.Add(59 * day) },
		"valid only until 2030-04-01": func(i *Issuer, _ *Leaf, _ *Pair) { i.Now = i.Now.Add(61 * day) },
		"not valid before":            func(i *Issuer, _ *Leaf, _ *Pair) { i.Now = i.Now.Add(-time.Hour) },
		"pki.certLifetime changed":    func(i *Issuer, _ *Leaf, _ *Pair) { i.Lifetime = 91 * day },
		"pki.keyAlgorithm changed":    func(i *Issuer, _ *Leaf, _ *Pair) { i.Algorithm = record.RSA2048 },
		"added b.test, dropped a.test": func(_ *Issuer, l *Leaf, _ *Pair) {
			l.Serves = []string{"2001:db8::1", "b.test"}
		},
		"subject or usage changed": func(_ *Issuer, l *Leaf, _ *Pair) { l.Client = true },
		"not signed by ca.crt":     func(_ *Issuer, _ *Leaf, c *Pair) { *c = otherCA },
	} {
		i, l, c := issuer, leaf, ca
		change(&i, &l, &c)
		if got := i.Stale(pair, l, c); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALeafEndsWithItsCAAndIsThenKept(t *testing.T) {
	issuer := Issuer{Algorithm: record.ECDSAP256, Lifetime: 365 * day, Now: time.Now()}
	ca := must(t)(issuer.NewCA(EtcdCA))
	issuer.Now = ca.Cert.NotAfter.Add(-10 * day)
	pair := must(t)(issuer.Issue(Admin(record.Record{}), ca))
	reason := issuer.Stale(pair, Admin(record.Record{}), ca)
	if reason != "" || !pair.Cert.NotAfter.Equal(ca.Cert.NotAfter) {
		t.Errorf("ends %v, its CA %v; stale: %q", pair.Cert.NotAfter, ca.Cert.NotAfter, reason)
	}
}
