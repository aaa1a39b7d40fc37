package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/rotation"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// rotations returns the view through this run's latest connection.
func (r *run) rotations() rotation.View {
	cluster := *r.cluster
	cluster.API = r.client()
	return rotation.View{Assets: r.Surveyor.Assets, Cluster: &cluster, Progress: r.progress}
}

// checkRotations refuses a phase that the cluster is not ready for, and returns warnings.
func (r *run) checkRotations(ctx context.Context) ([]string, error) {
	switch {
	case !r.cluster.Bootstrapped:
		return nil, nil
	case r.cluster.API == nil:
		return nil, r.rotations().CheckWithoutAPI()
	}
	progress, err := rotation.ProgressIn(r.cluster.RecordData)
	if err != nil {
		return nil, err
	}
	r.progress = progress
	if moves := r.rotations().Moves(); len(moves) > 0 && !r.selectsObjects() {
		return nil, diag.Errorf("a phase of the rotation of %s goes to the whole control plane first; "+
			"deploy with --pool %s", joinRoots(moves), controlPlanePool)
	}
	var waived []string
	err = r.untilAPI(ctx, r.Log, "the API", func(ctx context.Context, _ *kube.Client) (err error) {
		waived, err = r.rotations().CheckMoves(ctx, r.Allow)
		return err
	})
	return waived, err
}

func joinRoots(roots []record.Root) string {
	var names []string
	for _, root := range roots {
		names = append(names, string(root))
	}
	return strings.Join(names, ", ")
}

// entered returns the cluster's progress once this run has begun.
func (r *run) entered() rotation.Progress {
	view := r.rotations()
	progress := rotation.Progress{}
	for _, root := range view.Roots() {
		progress[root] = r.progress[root].Enter(root, view.Wanted(root))
	}
	return progress
}

// firstRotationSteps come before any machine changes. After a restore the machines are ahead of the objects, and an
// install would take away the dropped keys that those need.
func (r *run) firstRotationSteps() []step {
	if !r.selectsObjects() {
		return nil
	}
	view := r.rotations()
	var steps []step
	const encryption = record.EncryptionRoot
	wanted := view.Wanted(encryption)
	dropsKey := change.Loses(r.progress[encryption].Stage, wanted) && !view.ControlPlaneHas(encryption, wanted)
	if dropsKey && len(r.snapshotTaker()) > 0 {
		steps = append(steps, r.stepOn("take a snapshot of etcd", r.snapshotTaker(), 1, r.snapshot))
	}
	if moves := view.Moves(); len(moves) > 0 {
		var phases []string
		for _, root := range moves {
			phases = append(phases, fmt.Sprintf("%s at %s", root, view.Wanted(root)))
		}
		steps = append(steps, step{title: "begin on " + strings.Join(phases, ", "), take: r.enterPhases})
	}
	if r.rewritesFirst() {
		steps = append(steps, step{title: rewriteTitle, take: r.rewriteSecrets})
	}
	entered := r.entered()
	restored := slices.DeleteFunc(view.Roots(), func(root record.Root) bool { return !entered[root].Restored })
	if len(restored) > 0 {
		follow := func(ctx context.Context) error { return r.followRestore(ctx, restored) }
		steps = append(steps, step{title: "start the restored pods anew", take: follow})
	}
	return steps
}

// rewritesFirst is true if the API servers have long had the key that encrypts, and the objects have not.
func (r *run) rewritesFirst() bool {
	progress := r.entered()[record.EncryptionRoot]
	mayBeSwitching := progress.Stage.Rotating() && !progress.Restored
	return progress.Unwritten && !mayBeSwitching && r.rotations().ControlPlaneHas(record.EncryptionRoot, progress.Stage)
}

const rewriteTitle = "write the Secrets again"

// lastRotationSteps come once the machines have the phase.
func (r *run) lastRotationSteps(ctx context.Context) ([]step, error) {
	var steps []step
	if machines := r.machines(r.keepsOldCertificates); len(machines) > 0 {
		steps = append(steps, r.stepOn("renew the kubelet's certificate", machines, 1, r.renewKubelet))
	}
	if !r.selectsObjects() {
		return steps, nil
	}
	view := r.rotations()
	entered := r.entered()
	if entered[record.EncryptionRoot].Unwritten && !r.rewritesFirst() {
		steps = append(steps, step{title: rewriteTitle, take: r.rewriteAfterSwitch})
	}
	owed := slices.DeleteFunc(view.Roots(), func(root record.Root) bool { return !entered[root].Owed })
	if len(owed) > 0 {
		follow := func(ctx context.Context) error { return r.follow(ctx, owed) }
		steps = append(steps, step{title: "bring the cluster's own objects along", take: follow})
	}
	evictable, err := r.evictablePods(ctx, r.oldPods)
	evictsPods := func(root record.Root) bool { return entered[root].EvictsPods(root) }
	if len(evictable) > 0 || slices.ContainsFunc(owed, evictsPods) {
		evict := func(ctx context.Context) error { return r.evictAll(ctx, r.oldPods) }
		steps = append(steps, step{title: "evict the pods that know only the earlier keys", take: evict})
	}
	return steps, err
}

func (r *run) oldPods(ctx context.Context) ([]corev1.Pod, error) {
	return r.rotations().OldPods(ctx, record.Roots...)
}

func (r *run) followRestore(ctx context.Context, roots []record.Root) error {
	var newest map[record.Root]time.Time
	err := r.untilAPI(ctx, r.Log, "the restored objects", func(ctx context.Context, _ *kube.Client) (err error) {
		newest, err = r.rotations().FollowRestore(ctx, roots)
		return err
	})
	if err != nil {
		return err
	}
	restoredPods := func(ctx context.Context) ([]corev1.Pod, error) { return r.rotations().PodsUpTo(ctx, newest) }
	if err := r.evictAll(ctx, restoredPods); err != nil {
		return err
	}
	for _, root := range roots {
		progress := r.progress[root]
		progress.Restored = false
		r.progress[root] = progress
	}
	return r.storeProgress(ctx)
}

// keepsOldCertificates leaves out the workers, which get theirs along with their install. A control-plane node cannot:
// at its turn, the controller-manager that leads may still sign with the other CA.
func (r *run) keepsOldCertificates(m *survey.Machine) bool {
	return r.selects(m) && isControlPlane(m) && len(r.rotations().OldKubeletCertificates(m)) > 0
}

func (r *run) enterPhases(ctx context.Context) error {
	r.progress = r.entered()
	return r.storeProgress(ctx)
}

func (r *run) storeProgress(ctx context.Context) error {
	return r.untilAPI(ctx, r.Log, "the API to take a note", r.progress.Store)
}

// awaitControlPlaneAt waits until no program on the control plane signs or encrypts as before.
func (r *run) awaitControlPlaneAt(ctx context.Context, root record.Root) error {
	if r.rotations().ControlPlaneIsAt(root, r.progress[root].Stage) {
		return nil
	}
	return r.poll(ctx, r.Log, "the control plane", func(ctx context.Context) error {
		for _, m := range r.machines(servesAPI) {
			if err := r.Surveyor.Inspect(ctx, m); err != nil {
				return err
			}
		}
		if !r.rotations().ControlPlaneIsAt(root, r.progress[root].Stage) {
			return fmt.Errorf("some node has not taken on the phase of %s yet", root)
		}
		return nil
	})
}

func (r *run) rewriteAfterSwitch(ctx context.Context) error {
	if err := r.awaitControlPlaneAt(ctx, record.EncryptionRoot); err != nil {
		return err
	}
	return r.rewriteSecrets(ctx)
}

func (r *run) rewriteSecrets(ctx context.Context) error {
	const root = record.EncryptionRoot
	if err := r.awaitAPI(ctx, r.Timeout); err != nil {
		return err
	}
	ctx, cancel := r.within(ctx, max(r.Timeout, applyTimeout))
	defer cancel()
	applier := apply.Applier{API: r.client(), Assets: r.Surveyor.Assets, Clock: r.Clock, Log: r.Log}
	if err := applier.RewriteEncrypted(ctx); err != nil {
		return err
	}
	progress := r.progress[root]
	progress.Unwritten = false
	r.progress[root] = progress
	return r.storeProgress(ctx)
}

func (r *run) follow(ctx context.Context, roots []record.Root) error {
	for _, root := range roots {
		if err := r.awaitControlPlaneAt(ctx, root); err != nil {
			return err
		}
		err := r.untilAPI(ctx, r.Log, "the objects of "+string(root), func(ctx context.Context, _ *kube.Client) error {
			return r.rotations().Follow(ctx, root)
		})
		if err != nil {
			return err
		}
	}
	if r.Surveyor.Assets.HasPools() { // Cluster API's kubeconfig is made of such a token, and of the CAs
		if err := r.applyObjects(ctx); err != nil {
			return err
		}
	}
	for _, root := range roots {
		err := r.untilAPI(ctx, r.Log, "the list of pods", func(ctx context.Context, _ *kube.Client) error {
			followed, err := r.rotations().Followed(ctx, root)
			if err == nil {
				r.progress[root] = followed
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return r.storeProgress(ctx)
}

// logRotations says what each rotation that is under way waits for, or what comes next.
func (r *run) logRotations(ctx context.Context) {
	roots := slices.DeleteFunc(slices.Clone(record.Roots), func(root record.Root) bool {
		return !r.progress[root].Stage.Rotating()
	})
	if len(roots) == 0 {
		return
	}
	cluster, err := r.Surveyor.Survey(ctx)
	if err != nil || cluster.API == nil {
		r.Log("`render status` says whether the cluster is ready for the next phase")
		return
	}
	view := rotation.View{Assets: r.Surveyor.Assets, Cluster: cluster, Progress: r.progress}
	var ready []record.Root
	for _, root := range roots {
		dependents, err := view.Dependents(ctx, root)
		for _, d := range dependents {
			r.Log("the rotation of %s stays at the phase %s: %s", root, r.progress[root].Stage, d.Message)
		}
		if len(dependents) == 0 && err == nil {
			ready = append(ready, root)
		}
	}
	if len(ready) > 0 {
		r.Log("ready for the next `render rotate`: %s", joinRoots(ready))
	}
}
