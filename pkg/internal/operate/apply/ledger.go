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
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// The ledger is a Secret, since it has digests of Secrets.
const (
	ledgerName   = "render-applied"
	ledgerKey    = "ledger.json.gz"
	ledgerFormat = 1

	revisionsKept = 200
	digestsKept   = 5
	// goneKept is for how many applies a pruned object is remembered.
	goneKept = 10
)

// ledger is what has been applied to a cluster: all that may be pruned, and enough history to know a stale output.
type ledger struct {
	Format int `json:"format"`
	// Serial counts the revisions that were ever applied. The last of Revisions is the current one, finished or not.
	Serial    int      `json:"serial"`
	Revisions []string `json:"revisions"`
	Entries   []*entry `json:"objects"`

	resourceVersion string
}

type entry struct {
	object.ID
	Version string `json:"version"`
	// Digests has the current one last.
	Digests []string `json:"digests"`
	// Added, Changed and Gone are serials.
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Gone    int `json:"gone,omitempty"`
	// Guarded is the permit that it takes to prune the object.
	Guarded change.Permit `json:"guarded,omitempty"`
}

func (e *entry) kind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: e.Group, Version: e.Version, Kind: e.Kind}
}

func readLedger(ctx context.Context, api *kube.Client) (*ledger, error) {
	secret, err := kube.Get[corev1.Secret](ctx, api, kube.SystemSecrets+"/"+ledgerName)
	if apierrors.IsNotFound(err) {
		return &ledger{Format: ledgerFormat}, nil
	} else if err != nil {
		return nil, err
	}
	l := &ledger{resourceVersion: secret.ResourceVersion}
	text, err := gzip.NewReader(bytes.NewReader(secret.Data[ledgerKey]))
	if err == nil {
		err = json.NewDecoder(text).Decode(l)
	}
	switch {
	case l.Format > ledgerFormat:
		return nil, diag.Errorf("a newer renderer has applied to this cluster; use that version")
	case err != nil || slices.ContainsFunc(l.Entries, func(e *entry) bool { return e == nil || len(e.Digests) == 0 }):
		return nil, diag.Errorf("the Secret kube-system/%s is damaged; delete it, after which nothing that was applied so far is pruned", ledgerName)
	}
	return l, nil
}

func (l *ledger) current() string {
	if len(l.Revisions) == 0 {
		return ""
	}
	return l.Revisions[len(l.Revisions)-1]
}

// serialOf returns 0 for a revision that is not remembered.
func (l *ledger) serialOf(revision string) int {
	for i, r := range slices.Backward(l.Revisions) {
		if r == revision {
			return l.Serial - (len(l.Revisions) - 1 - i)
		}
	}
	return 0
}

func (l *ledger) byID() map[object.ID]*entry {
	entries := map[object.ID]*entry{}
	for _, e := range l.Entries {
		entries[e.ID] = e
	}
	return entries
}

// enter makes an output the current revision. What it no longer has stays until it is pruned.
func (l *ledger) enter(t *Assets) {
	if l.current() != t.Revision {
		l.Serial, l.Revisions = l.Serial+1, last(append(l.Revisions, t.Revision), revisionsKept)
	}
	l.Entries = slices.DeleteFunc(l.Entries, func(e *entry) bool { return e.Gone > 0 && l.Serial-e.Gone > goneKept })
	entries := l.byID()
	for _, o := range t.all() {
		e := entries[o.ID()]
		if e == nil {
			e = &entry{ID: o.ID(), Added: l.Serial}
			l.Entries = append(l.Entries, e)
		}
		if e.Gone > 0 {
			e.Added, e.Gone = l.Serial, 0
		}
		digest := t.digests[o.ID()]
		if !slices.Equal(last(e.Digests, 1), []string{digest}) {
			e.Changed = l.Serial
		}
		e.Version, e.Guarded = o.GroupVersionKind().Version, t.guards[o.ID()]
		e.Digests = last(append(slices.DeleteFunc(e.Digests, func(d string) bool { return d == digest }), digest), digestsKept)
	}
}

func last(items []string, count int) []string { return items[max(len(items)-count, 0):] }

// stale returns the entries of objects that are still to be pruned.
func (l *ledger) stale(t *Assets) []*entry {
	return slices.DeleteFunc(slices.Clone(l.Entries), func(e *entry) bool { return e.Gone > 0 || t.digests[e.ID] != "" })
}

// write fails for good if another apply has entered its output since this one read the ledger.
func (l *ledger) write(ctx context.Context, api *kube.Client) error {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(compressor).Encode(l), compressor.Close()); err != nil {
		return err
	}
	version, err := api.Store(ctx, kube.SystemSecrets, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: ledgerName, ResourceVersion: l.resourceVersion}, Data: map[string][]byte{ledgerKey: packed.Bytes()},
	})
	if err == nil {
		l.resourceVersion = version
	}
	if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		return err
	}
	stored, readErr := readLedger(ctx, api)
	switch {
	case readErr != nil:
		return readErr
	case stored.current() != l.current() || stored.Serial != l.Serial:
		return diag.Errorf("another apply, of the revision %s, has begun meanwhile, so this one stops", stored.current())
	}
	l.resourceVersion = stored.resourceVersion // an earlier try, whose answer was lost
	return fmt.Errorf("the ledger has changed: %w", err)
}
