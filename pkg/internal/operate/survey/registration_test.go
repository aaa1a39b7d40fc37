package survey_test

import (
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
	"github.com/renderer/renderer/pkg/internal/operate/survey/surveytest"
)

func TestLabelsAndTaints(t *testing.T) {
	const (
		rack       = "example.com/rack"
		slow       = "example.com/slow=yes:NoSchedule"
		stillLabel = "its Node still has the label " + rack
		stillTaint = "its Node still has the taint " + slow
	)
	before := render(t, cluster)
	dropped := render(t, cluster, "    labels: {example.com/rack: r1}\n", "", slow+", ", "")
	changed := render(t, cluster, "r1", "r2", "slow=yes", "slow=very")
	remember := func(memory survey.Memory) func(*corev1.Node) {
		text, err := json.Marshal(memory)
		check(t, err)
		return func(node *corev1.Node) { node.Annotations[survey.MemoryAnnotation] = string(text) }
	}
	untouched := func(*corev1.Node) {}
	for name, c := range map[string]struct {
		output *apply.Assets
		edit   func(*corev1.Node)
		off    bool
		want   []string
	}{
		"as registered":           {output: before, edit: untouched},
		"dropped from the config": {output: dropped, edit: untouched, want: []string{stillLabel, stillTaint}},
		"changed in the config": {output: changed, edit: untouched, want: []string{
			"its Node lacks the label " + rack + "=r2", "its Node lacks the taint example.com/slow=very:NoSchedule",
		}},
		"someone's own": {output: before, edit: func(node *corev1.Node) {
			node.Labels["mine"] = "yes"
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "mine", Effect: corev1.TaintEffectNoSchedule})
		}},
		"taken off, but a startup taint is not put back": {output: before, edit: func(node *corev1.Node) {
			delete(node.Labels, rack)
			node.Spec.Taints = nil
		}, want: []string{"its Node lacks the label " + rack + "=r1", "its Node lacks the taint " + slow}},
		"dropped, and someone has changed the values": {output: dropped, edit: func(node *corev1.Node) {
			node.Labels[rack] = "mine"
			for i := range node.Spec.Taints {
				if node.Spec.Taints[i].Value == "yes" {
					node.Spec.Taints[i].Value = "mine"
				}
			}
		}},
		"dropped, and only the Node remembers": {
			output: dropped,
			edit:   remember(survey.Memory{Labels: []string{rack + "=r1"}, Taints: []string{slow}}),
			off:    true,
			want:   []string{stillLabel, stillTaint},
		},
		"dropped, and nobody remembers":         {output: dropped, edit: untouched, off: true},
		"removed once, and then set by someone": {output: dropped, edit: remember(survey.Memory{Named: true})},
	} {
		t.Run(name, func(t *testing.T) {
			s := surveytest.New(t, before)
			s.EditNode("w0", c.edit)
			if c.off {
				delete(s.Hosts, w0)
			}
			m := look(t, s, c.output).Machine("w0")
			drift := m.CompareNode(m.Node)
			wantEqual(t, c.want, drift.Differences())
			wantEqual(t, true, drift.Wanted.Named && drift.OnceSet.Named)
		})
	}
}
