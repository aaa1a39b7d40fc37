package deploy_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

// softTaint keeps no pod off a Node.
func softTaint(key, value string) corev1.Taint {
	return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffectPreferNoSchedule}
}

// registration returns a Node's labels and then its taints, without those that every Node has.
func (f *fleet) registration(name string) string {
	node := f.node(name)
	delete(node.Labels, record.PoolLabel)
	var words []string
	for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
		words = append(words, key+"="+node.Labels[key])
	}
	for _, taint := range node.Spec.Taints {
		words = append(words, "!"+taint.Key+"="+taint.Value)
	}
	return strings.Join(words, " ")
}

func labelW1(s *site) {
	s.one("w1").labels = []string{"changes=1", "goes=1", "taken=1"}
	s.one("w1").taints = []corev1.Taint{softTaint("changes", "1"), softTaint("goes", "1")}
}

func relabelW1(f *fleet) {
	f.editNode("w1", func(node *corev1.Node) {
		node.Labels["own"] = "x"
		node.Labels["taken"] = "x"
		node.Spec.Taints = append(node.Spec.Taints, softTaint("own", "x"))
	})
	f.one("w1").labels = []string{"changes=2", "new=2"}
	f.one("w1").taints = []corev1.Taint{softTaint("changes", "2"), softTaint("new", "2")}
}

const relabelled = "changes=2 new=2 own=x taken=x !own=x !changes=2 !new=2"

func TestOnlyWhatTheConfigOnceSetIsRemoved(t *testing.T) {
	for _, deployedBefore := range []bool{true, false} {
		onBooted(t, small, labelW1, func(t *testing.T, f *fleet) {
			if deployedBefore {
				f.succeeds(plain)
			}
			relabelW1(f)
			f.converges(plain).wantDid("cordon")
			wantEqual(t, "w1", f.registration("w1"), relabelled)

			f.editNode("w1", func(node *corev1.Node) { node.Labels["goes"] = "1" })
			f.wantConverged()
		})
	}
}

func TestALabelComesBeforeTheObjectsAndGoesAfterThem(t *testing.T) {
	onBooted(t, small, labelW1, func(t *testing.T, f *fleet) {
		relabelW1(f)
		f.greeting = "hello"
		var atApply string
		f.onEvent = func(event string) {
			if event == "apply" {
				atApply = f.registration("w1")
			}
		}
		f.converges(plain)
		wantEqual(t, "w1 at the apply", atApply, "changes=2 goes=1 new=2 own=x taken=x !changes=1 !own=x")
	})
}

func TestALabelThatSomeoneRemovedComesBack(t *testing.T) {
	onBooted(t, small, labelW1, func(t *testing.T, f *fleet) {
		f.editNode("w1", func(node *corev1.Node) { delete(node.Labels, "goes") })
		f.converges(plain).wantDid("install")
		wantEqual(t, "label", f.node("w1").Labels["goes"], "1")
	})
}

func TestAWorkerThatWasOffLosesItsLabelsLater(t *testing.T) {
	onBooted(t, small, labelW1, func(t *testing.T, f *fleet) {
		relabelW1(f)
		f.host("w1").off = true
		f.fails(plain, "w1: ")
		f.host("w1").powerOn()
		f.wait(time.Minute)
		f.converges(plain)
		wantEqual(t, "w1", f.registration("w1"), relabelled)
	})
}

func TestANewWorkerRemembersItsLabels(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		added := f.add("w4")
		added.labels = []string{"goes=1"}
		f.provide(added)
		f.succeeds(plain)
		added.labels = nil
		f.host("w4").write(f.config(added), "") // as `render install` does, which leaves no trace of the label
		f.converges(plain)
		wantEqual(t, "w4", f.registration("w4"), "")
	})
}
