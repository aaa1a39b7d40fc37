package deploy

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// opensNode is true of a change that lets more pods onto a Node, and closesNode of one that may drive pods off.
func opensNode(d survey.NodeDrift) bool  { return len(d.SetLabels)+len(d.DropTaints) > 0 }
func closesNode(d survey.NodeDrift) bool { return len(d.DropLabels)+len(d.AddTaints) > 0 }

func (r *run) nodesWith(has func(survey.NodeDrift) bool) []*survey.Machine {
	return r.machines(func(m *survey.Machine) bool {
		return r.selects(m) && m.Node != nil && has(m.CompareNode(m.Node))
	})
}

// rememberNodes notes on each Node what the config has set there, before an install or an apply wipes out the last
// other trace of that.
func (r *run) rememberNodes(ctx context.Context) error {
	stale := r.machines(func(m *survey.Machine) bool {
		if m.Node == nil || !r.selects(m) {
			return false
		}
		noted := m.Node.Annotations[survey.MemoryAnnotation]
		return canRemember(m, m.Node) && noted != toRemember(m.CompareNode(m.Node))
	})
	return r.stepOn("", stale, harmlessAtOnce, r.rememberNode).take(ctx)
}

func (r *run) rememberNode(ctx context.Context, m *survey.Machine) error {
	return r.editNode(ctx, m, "the API to take a note", func(node *corev1.Node) { remember(m, node) })
}

// noteChange keeps a later deploy from leaving out a worker that this one has cut off, and going on to the next.
func (r *run) noteChange(ctx context.Context, m *survey.Machine) error {
	if isControlPlane(m) || m.Node == nil || m.CordonedByDeploy() {
		return nil
	}
	return r.editNode(ctx, m, "the API to take a note", func(node *corev1.Node) {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, survey.ChangeAnnotation, "true")
	})
}

// noteHealth takes that note away. It also gives its first note to a Node that has registered during this run.
func (r *run) noteHealth(ctx context.Context, m *survey.Machine) error {
	if m.Node == nil {
		return nil
	}
	if m.Node.Annotations[survey.ChangeAnnotation] == "" && m.Node.Annotations[survey.MemoryAnnotation] != "" {
		return nil
	}
	return r.editNode(ctx, m, "the API to take a note", func(node *corev1.Node) {
		delete(node.Annotations, survey.ChangeAnnotation)
		remember(m, node)
	})
}

// toRemember forgets what the config has dropped, once that is off the Node.
func toRemember(d survey.NodeDrift) string {
	memory := d.Wanted
	if opensNode(d) || closesNode(d) {
		memory = d.OnceSet
	}
	text, _ := json.Marshal(memory) // strings always marshal
	return string(text)
}

// canRemember is false of a worker that does not answer and has no note yet, since only its files say what was set.
func canRemember(m *survey.Machine, node *corev1.Node) bool {
	return m.Report != nil || m.Config == nil || node.Annotations[survey.MemoryAnnotation] != ""
}

func remember(m *survey.Machine, node *corev1.Node) {
	if canRemember(m, node) {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, survey.MemoryAnnotation, toRemember(m.CompareNode(node)))
	}
}

func (r *run) openNode(ctx context.Context, m *survey.Machine) error {
	return r.editNode(ctx, m, "the API to change its Node", func(node *corev1.Node) {
		drift := m.CompareNode(node)
		for _, label := range drift.SetLabels {
			key, value, _ := strings.Cut(label, "=")
			metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
		}
		dropTaints(node, drift.DropTaints)
		remember(m, node)
	})
}

func (r *run) closeNode(ctx context.Context, m *survey.Machine) error {
	return r.editNode(ctx, m, "the API to change its Node", func(node *corev1.Node) {
		drift := m.CompareNode(node)
		for _, key := range drift.DropLabels {
			delete(node.Labels, key)
		}
		dropTaints(node, drift.AddTaints) // a Node has one value for each key and effect
		node.Spec.Taints = append(node.Spec.Taints, drift.AddTaints...)
		remember(m, node)
	})
}

func dropTaints(node *corev1.Node, taints []corev1.Taint) {
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return slices.ContainsFunc(taints, func(other corev1.Taint) bool { return other.MatchTaint(&taint) })
	})
}
