package apply

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// The permits that only an apply takes.
const (
	Rollback        change.Permit = "rollback"
	Overwrite       change.Permit = "overwrite"
	PruneNamespaces change.Permit = "prune-namespaces"
	PruneCRDs       change.Permit = "prune-crds"
	PruneNetwork    change.Permit = "prune-network"
	PruneVolumes    change.Permit = "prune-volumes"
)

// Permits lists them.
var Permits = change.Permits{Rollback, Overwrite, change.Skew, PruneNamespaces, PruneCRDs, PruneNetwork, PruneVolumes}

// check refuses an output that this cluster should not get. It changes nothing.
func (r *run) check(ctx context.Context) error {
	live, err := kube.Get[corev1.ConfigMap](ctx, r.API, kube.SystemConfigMaps+"/"+record.ConfigMapName)
	if _, foreign := errors.AsType[x509.UnknownAuthorityError](err); foreign || apierrors.IsUnauthorized(err) {
		return diag.Position{File: r.Assets.Dir}.Errorf("the cluster that answers has another CA than this output; nothing is applied")
	} else if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if live.Data[record.BootstrappedKey] == "" {
		return errors.New("the cluster has not finished its bootstrap; `journalctl -u render-bootstrap` on the first control-plane node says what it waits for")
	}
	running, err := record.Parse(live.Data)
	if err != nil {
		return err
	}
	if r.ledger, err = readLedger(ctx, r.API); err != nil {
		return err
	}
	server, err := kube.Get[version.Info](ctx, r.API, "/version")
	if err != nil {
		return err
	}
	if want := r.Assets.Record.Kubernetes; record.Minor(server.GitVersion) < record.Minor(running.Kubernetes) && record.Minor(running.Kubernetes) <= record.Minor(want) {
		running.Kubernetes = strings.TrimPrefix(server.GitVersion, "v") // the record is applied first, and that upgrade has not finished
	}
	skew, err := r.skew(ctx, running, server)
	if err != nil {
		return err
	}
	var diagnostics diag.Diagnostics
	undone, contested := r.undoes()
	for _, b := range append(change.Breaks(running, r.Assets.Record), change.Break{Permit: change.Skew, Message: skew}, change.Break{Permit: Rollback, Message: undone}, change.Break{Permit: Overwrite, Message: contested}) {
		if b.Message != "" && !r.Allow.Has(b.Permit) {
			diagnostics = append(diagnostics, diag.Position{File: r.Assets.Dir}.Errorf("%s; to go on regardless, add --allow %s", b.Message, b.Permit)...)
		}
	}
	return diagnostics.Err()
}

// undoes says how the output would take back a later apply, and what it would replace of one; either may
// be "". Whoever made the last apply from this directory has seen it, and so means what they now change.
func (r *run) undoes() (rollback, overwrite string) {
	l, t := r.ledger, r.Assets
	if l.current() == t.Revision || l.current() == r.lastApplied {
		return "", ""
	}
	const remedy = "; bring the config up to date, and render again"
	if l.serialOf(t.Revision) > 0 {
		return fmt.Sprintf("this output, the revision %s, was applied earlier, and the cluster has since moved on to %s%s", t.Revision, l.current(), remedy), ""
	}
	var undone, contested []string
	seen := l.serialOf(r.lastApplied)
	for _, e := range l.Entries {
		digest, current := t.digests[e.ID], e.Digests[len(e.Digests)-1]
		goesBack := slices.Contains(e.Digests, digest) && (digest != current || e.Gone > 0)
		if unseen := digest == "" && e.Gone == 0 && seen > 0 && e.Added > seen; goesBack || unseen {
			undone = append(undone, e.String())
		} else if digest != "" && digest != current && e.Gone == 0 && seen > 0 && e.Changed > seen {
			contested = append(contested, e.String())
		}
	}
	some := func(names []string) string { return strings.Join(names[:min(len(names), 5)], ", ") }
	if len(undone) > 0 {
		rollback = "this output would undo what a later apply did to " + some(undone) + remedy
	}
	if len(contested) > 0 {
		overwrite = "an apply from another directory has changed " + some(contested) + " too, and this output would replace that; make sure that your config has that change"
	}
	return rollback, overwrite
}

// maxKubeletLag is in minors, by Kubernetes' policy.
const maxKubeletLag = 3

// skew says what has to be upgraded before the control plane is, or returns "".
func (r *run) skew(ctx context.Context, running record.Record, server version.Info) (string, error) {
	want := r.Assets.Record
	if record.Minor(want.Kubernetes) <= record.Minor(running.Kubernetes) {
		return "", nil
	}
	nodes, nodesErr := kube.Get[corev1.NodeList](ctx, r.API, kube.Nodes)
	members, membersErr := kube.Get[corev1.PodList](ctx, r.API, "/api/v1/namespaces/kube-system/pods?labelSelector=tier%3Dcontrol-plane,component%3Detcd")
	if err := errors.Join(nodesErr, membersErr); err != nil {
		return "", err
	}
	for _, node := range nodes.Items {
		if has := node.Status.NodeInfo.KubeletVersion; has != "" && record.Minor(want.Kubernetes)-record.Minor(has) > maxKubeletLag {
			return fmt.Sprintf("the kubelet of %s is at %s, more than %d minors behind %s; upgrade it first", node.Name, has, maxKubeletLag, want.Kubernetes), nil
		}
	}
	for _, pod := range members.Items {
		if pod.Spec.Containers[0].Image != r.Assets.etcdImage() {
			return "etcd goes first, and " + pod.Spec.NodeName + " still has " + pod.Spec.Containers[0].Image + "; run `render install --only etcd` on each member", nil
		}
	}
	if want.Hosting == record.Static && record.Minor(server.GitVersion) < record.Minor(want.Kubernetes) {
		return "the API server is still at " + server.GitVersion + "; run `render install --only control-plane` on each control-plane node first", nil
	}
	return "", nil
}
