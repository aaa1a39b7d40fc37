package apply

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// A change of encryption is finished once every API server and every known-good pod has the new settings, and each
// object whose form changes has been written again. Until then the applied set lists the former settings, and an
// output has to be compatible with all of those. So no sequence of killed, skipped or undone applies takes away what
// an object needs to be read.

// encryptionBreaks finds the settings that may still be in use besides the output's, and checks it against each.
func (r *run) encryptionBreaks(ctx context.Context) ([]change.Breakage, error) {
	servers, err := r.apiServers(ctx, r.running.ControlPlaneNodes)
	if err != nil {
		return nil, err
	}
	want := r.Assets.Record.Encryption
	inUse := append([]record.Encryption{r.running.Encryption}, r.applied.FormerEncryption...)
	for _, pod := range servers {
		inUse = append(inUse, record.EncryptionIn(pod.Annotations))
	}
	r.formerEncryption = nil
	for _, settings := range inUse {
		if !settings.Equal(want) && !slices.ContainsFunc(r.formerEncryption, settings.Equal) {
			r.formerEncryption = append(r.formerEncryption, settings)
		}
	}

	if !want.IsZero() && slices.ContainsFunc(servers, hasOwnEncryptionFile) {
		return []change.Breakage{{Permit: change.Encryption, Message: "the API servers have an encryption file of " +
			"your own, and its keys would be lost; have that file write as the default does, " +
			"write each encrypted object again, and take the flag out first"}}, nil
	}
	if len(change.EncryptionBreaks(r.running.Encryption, want)) > 0 { // among the record's breaks
		return nil, nil
	}
	for _, settings := range r.formerEncryption {
		if breaks := change.EncryptionBreaks(settings, want); len(breaks) > 0 {
			breaks[0].Message = "the last change of encryption has not finished: " + breaks[0].Message
			return breaks[:1], nil
		}
	}
	return nil, nil
}

// apiServers returns the pods of these nodes' API servers: self-hosted, static and bootstrap ones alike.
func (r *run) apiServers(ctx context.Context, nodes []record.Node) ([]corev1.Pod, error) {
	selector := fmt.Sprintf("component in (%s,%s)", staticpod.APIServer, staticpod.BootstrapName(staticpod.APIServer))
	pods, err := kube.List[corev1.Pod](ctx, r.API, kube.Labelled(kube.PodsIn(metav1.NamespaceSystem), selector))
	isElsewhere := func(pod corev1.Pod) bool { return !record.HasNode(nodes, pod.Spec.NodeName) }
	return slices.DeleteFunc(pods, isElsewhere), err
}

func hasOwnEncryptionFile(pod corev1.Pod) bool {
	main := staticpod.Main(staticpod.APIServer, &pod.Spec)
	if main == nil {
		return false
	}
	ours := path.Join(paths.Keys, staticpod.APIServer, record.EncryptionIn(pod.Annotations).FileName())
	return slices.ContainsFunc(staticpod.CommandLine(main), func(arg string) bool {
		flag := cmdline.Flag(arg)
		return flag.Name() == "encryption-provider-config" && flag.Value() != ours
	})
}

// rewrites returns the resources that etcd may have in another form than the output's.
func (r *run) rewrites() []string {
	var resources []string
	for _, settings := range r.formerEncryption {
		resources = append(resources, change.Rewrites(settings, r.Assets.Record.Encryption)...)
	}
	slices.Sort(resources)
	return slices.Compact(resources)
}

// printRewrites prints a line whenever an earlier apply has left something to do, so that a deploy has a step for it.
func (r *run) printRewrites(context.Context) error {
	resources := r.rewrites()
	for _, resource := range resources {
		r.Print("rewrite all " + resource + ", whose encryption changes")
	}
	if len(resources) == 0 && len(r.applied.FormerEncryption) > 0 {
		r.Print("finish the change of encryption")
	}
	return nil
}

// serversPatience gives the kubelets the time to report pods that have just been replaced, and the guards to find
// them good.
const serversPatience = 2 * time.Minute

// finishEncryption leaves the change unfinished while a node is behind, since that may write in the old form again.
func (r *run) finishEncryption(ctx context.Context) error {
	if len(r.formerEncryption) == 0 {
		return nil
	}
	err := r.within(ctx, serversPatience, "every API server to have the new encryption", r.checkAPIServers)
	if ctx.Err() != nil {
		return err
	}
	if err != nil {
		r.Log("warning: the change of encryption is not finished; deploy or apply again before the next one: %v", err)
		return nil
	}
	// The applied set is stored next, and a new version of it would pass for another apply's.
	if err := r.rewriteAll(ctx, r.rewrites(), path.Join(kube.SystemSecrets, appliedSetName)); err != nil {
		return err
	}
	r.applied.FormerEncryption = nil
	return r.storeAppliedSet(ctx)
}

func (r *run) checkAPIServers(ctx context.Context) error {
	want := r.Assets.Record
	servers, err := r.apiServers(ctx, want.ControlPlaneNodes)
	if err != nil {
		return err
	}
	ready := map[string]bool{}
	for _, pod := range servers {
		if !record.EncryptionIn(pod.Annotations).Equal(want.Encryption) {
			return fmt.Errorf("%s on %s has the earlier settings", pod.Name, pod.Spec.NodeName)
		}
		ready[pod.Spec.NodeName] = ready[pod.Spec.NodeName] || kube.PodReady(&pod)
	}
	for _, node := range want.ControlPlaneNodes {
		live, err := kube.Get[corev1.Node](ctx, r.API, kube.Nodes+"/"+node.Name)
		knownGood := record.EncryptionIn(live.Annotations)
		switch {
		case apierrors.IsNotFound(err): // it has yet to join
		case err != nil:
			return err
		case !ready[node.Name]:
			return fmt.Errorf("%s has no API server that is Ready", node.Name)
		case want.Hosting == record.SelfHosted && !knownGood.Equal(want.Encryption):
			return fmt.Errorf("the API server that is known good on %s has the earlier settings", node.Name)
		}
	}
	return nil
}
