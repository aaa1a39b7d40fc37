package survey

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// What deploy notes on a Node. The cluster stores these names, so they never change.
const (
	// MemoryAnnotation holds a Memory.
	MemoryAnnotation = "renderer/registration"
	// CordonAnnotation is there while the Node is cordoned by deploy, and not by a person.
	CordonAnnotation = "renderer/cordoned"
	// ChangeAnnotation is there while deploy changes a worker that it has not cordoned. Unlike the machine's mark, it
	// can be read after a change that has left no way in.
	ChangeAnnotation = "renderer/deploying"
)

// Memory is what the config has set on a Node, so that this and nothing else is removed when the config drops it.
// It only ever gains keys.
type Memory struct {
	// Named is true if the config has, or had, the machine under its own name.
	Named bool `json:"named,omitempty"`
	// Labels are each key=value, and Taints key=value:effect.
	Labels []string `json:"labels,omitempty"`
	Taints []string `json:"taints,omitempty"`
}

// memoryOf returns what is noted on a Node.
func memoryOf(node *corev1.Node) Memory {
	var memory Memory
	_ = json.Unmarshal([]byte(node.Annotations[MemoryAnnotation]), &memory) // without it, nothing is removed
	return memory
}

func (m Memory) with(r machine.Registration) Memory {
	labels := slices.Concat(m.Labels, r.Labels)
	taints := slices.Clone(m.Taints)
	for _, taint := range r.Taints {
		taints = append(taints, taint.ToString())
	}
	slices.Sort(labels)
	slices.Sort(taints)
	return Memory{Named: m.Named, Labels: slices.Compact(labels), Taints: slices.Compact(taints)}
}

// NodeDrift is how a Node's labels and taints differ from the config.
type NodeDrift struct {
	// SetLabels are each key=value, and DropLabels are keys.
	SetLabels, DropLabels []string
	AddTaints, DropTaints []corev1.Taint
	// Wanted is what to remember once the Node is as the config has it. OnceSet is what to remember until then.
	Wanted, OnceSet Memory
}

// CompareNode returns how a Node differs from the machine's config. What the config once set is what the Node
// remembers, and what the machine's kubelet would register with now. A label or a taint whose value someone has
// changed since is theirs.
func (m *Machine) CompareNode(node *corev1.Node) NodeDrift {
	remembered := memoryOf(node)
	remembered.Named = !m.Unnamed
	if m.Config == nil {
		return NodeDrift{Wanted: remembered, OnceSet: remembered}
	}
	wanted := machine.RegistrationOf(m.Config.Model.Contents)
	d := NodeDrift{Wanted: Memory{Named: !m.Unnamed}.with(wanted), OnceSet: remembered.with(wanted)}
	// Once the Node remembers, the machine's files add nothing: they may be behind, and name what is someone's own now.
	if m.Report != nil && node.Annotations[MemoryAnnotation] == "" {
		d.OnceSet = d.OnceSet.with(machine.RegistrationOf(m.Report.Files.Read))
	}
	d.compareLabels(node, wanted.Labels)
	d.compareTaints(node, wanted.Taints)
	return d
}

func (d *NodeDrift) compareLabels(node *corev1.Node, wanted []string) {
	values := map[string]string{}
	for _, label := range wanted { // of two with one key, the kubelet takes the last
		key, value, _ := strings.Cut(label, "=")
		values[key] = value
	}
	for _, label := range d.OnceSet.Labels {
		key, value, _ := strings.Cut(label, "=")
		actual, present := node.Labels[key]
		wantedValue, isWanted := values[key]
		hasIt := present && actual == value
		switch {
		case isWanted && wantedValue == value && !hasIt:
			d.SetLabels = append(d.SetLabels, label)
		case !isWanted && hasIt:
			d.DropLabels = append(d.DropLabels, key)
		}
	}
}

func (d *NodeDrift) compareTaints(node *corev1.Node, wanted []corev1.Taint) {
	for _, taint := range wanted {
		has := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
			return t.MatchTaint(&taint) && t.Value == taint.Value
		})
		if !has && !isForStartup(taint) {
			d.AddTaints = append(d.AddTaints, taint)
		}
	}
	for _, taint := range node.Spec.Taints {
		stays := slices.ContainsFunc(wanted, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
		if !stays && slices.Contains(d.OnceSet.Taints, taint.ToString()) {
			d.DropTaints = append(d.DropTaints, taint)
		}
	}
}

// isForStartup is true of a taint that holds pods off a new Node until some agent takes it away, such as
// node.cilium.io/agent-not-ready. Putting that back on a Node at work would evict its pods.
func isForStartup(taint corev1.Taint) bool {
	signs := []string{"not-ready", "uninitialized", "unregistered", "startup", "readiness.k8s.io/"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(taint.Key, sign) })
}

// Differences says in a phrase each how the Node differs.
func (d NodeDrift) Differences() []string {
	var phrases []string
	for _, label := range d.SetLabels {
		phrases = append(phrases, "its Node lacks the label "+label)
	}
	for _, key := range d.DropLabels {
		phrases = append(phrases, "its Node still has the label "+diag.Printable(key))
	}
	for _, taint := range d.AddTaints {
		phrases = append(phrases, "its Node lacks the taint "+taint.ToString())
	}
	for _, taint := range d.DropTaints {
		phrases = append(phrases, "its Node still has the taint "+taint.ToString())
	}
	return phrases
}

// CordonedByDeploy is true of a machine whose Node a deploy has cordoned, and not yet uncordoned.
func (m *Machine) CordonedByDeploy() bool {
	return m.Node != nil && m.Node.Annotations[CordonAnnotation] != ""
}

// Unverified is true of a machine that a deploy has begun on, and has not found healthy since.
func (m *Machine) Unverified() bool {
	isNoted := m.Node != nil && m.Node.Annotations[ChangeAnnotation] != ""
	return isNoted || m.CordonedByDeploy() || m.Report != nil && m.Report.Mark() != nil
}
