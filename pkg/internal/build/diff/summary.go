package diff

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// effect is one line of the summary.
type effect struct {
	title string
	names []string
}

// The titles, in their order. The first three are printed even with nothing after them.
const (
	restarts    = "Workloads that restart"
	rolls       = "Pools that roll"
	installs    = "Machines that need `render install`"
	resizes     = "Pools that change size"
	arrivals    = "Machines to create"
	departures  = "Machines to retire"
	additions   = "Objects added"
	alterations = "Other objects changed"
	removals    = "Objects that the output drops"
	reissues    = "Control-plane nodes that reissue certificates"
)

var titles = []string{restarts, rolls, installs, resizes, arrivals, departures, additions, alterations, removals, reissues}

func (c *comparison) summarize(was, is map[string][]string) {
	found, managed := map[string][]string{}, map[string]bool{}
	for name := range c.after.files {
		if folder, _, _ := strings.Cut(name, "/"); folder == asset.Pools && strings.HasSuffix(name, "-user-data.yaml") {
			managed[c.objectAt(c.after, name).GetLabels()[record.PoolLabel]] = true
		}
	}
	for _, name := range c.changed {
		title, subject := c.effectOf(name)
		if title != installs || !managed[subject] {
			if _, named := c.nodes[subject]; title == installs && !named {
				subject = "unnamed machines of " + subject
			}
			found[title] = append(found[title], subject)
		}
	}
	for _, machine := range union(was, is) {
		if _, named := c.nodes[machine]; named && was[machine] == nil {
			found[arrivals] = append(found[arrivals], machine)
		} else if named && is[machine] == nil {
			found[departures] = append(found[departures], machine)
		}
	}
	if from, to := c.before.record.Kubernetes, c.after.record.Kubernetes; from != "" && from != to {
		c.report.effects = append(c.report.effects, effect{"Kubernetes", []string{from + " to " + to}})
	}
	if len(c.before.record.ControlPlaneNodes) > 0 {
		for _, b := range change.Breaks(c.before.record, c.after.record) {
			c.report.effects = append(c.report.effects, effect{"Dangerous, and needs `--allow " + string(b.Permit) + "`", []string{b.Message}})
		}
	}
	for i, title := range titles {
		if slices.Sort(found[title]); i < 3 || len(found[title]) > 0 {
			c.report.effects = append(c.report.effects, effect{title, slices.Compact(found[title])})
		}
	}
}

// effectOf returns no title for a file whose change touches nothing that runs.
func (c *comparison) effectOf(name string) (title, subject string) {
	if machine, inner, onMachine := machineOf(name); onMachine {
		switch file := strings.TrimPrefix(inner, "files"); {
		case isLeaf(file) && fileAt(c.before, name) != nil:
			if slices.ContainsFunc(c.after.record.ControlPlaneNodes, func(m record.Node) bool { return m.Name == machine }) {
				return reissues, machine
			}
			return "", ""
		case strings.HasPrefix(file, paths.RenderedPods+"/"): // the guard's own copy follows the cluster
			return "", ""
		case c.isCopyOfInput(name):
			if !c.after.record.ServedByFirstNode {
				return "", ""
			}
		}
		return installs, machine
	}
	if folder, _, _ := strings.Cut(name, "/"); path.Ext(name) != ".yaml" || folder != asset.Manifests && folder != asset.Addons && folder != asset.Pools {
		return "", ""
	}
	before, after := c.objectAt(c.before, name), c.objectAt(c.after, name)
	pool := after.GetLabels()[record.PoolLabel]
	switch kind := after.GetKind(); {
	case kind == "":
		return removals, describe(before)
	case before.GetKind() == "":
		return additions, describe(after)
	case kind == "MachineDeployment" && differ(before, after, "spec", "template", "spec"):
		return rolls, pool
	case kind == "MachineDeployment" && (differ(before, after, "spec", "replicas") || differ(before, after, "metadata", "annotations")):
		return resizes, pool
	case pool != "" && strings.HasPrefix(name, asset.Pools+"/") && kind != "MachineDeployment" && kind != "MachineHealthCheck":
		return "", "" // its template or its user data
	case slices.Contains([]string{"DaemonSet", "Deployment", "StatefulSet"}, kind) && differ(before, after, "spec", "template"):
		return restarts, describe(after)
	}
	return alterations, describe(after)
}

// isLeaf is true of the certificates and keys that a node renews by itself.
func isLeaf(file string) bool {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	return strings.HasPrefix(file, paths.Keys+"/") && pki.IsLeafName(stem)
}

// isCarried is true of the first control-plane node's copy of the input, which is read only to bootstrap and to serve.
func isCarried(file string) bool {
	rest, own := strings.CutPrefix(file, paths.Own+"/")
	top, _, _ := strings.Cut(rest, "/")
	return own && slices.Contains([]string{path.Base(paths.Config), "files", "overlays", "addons", "network", "pools"}, top)
}

func (c *comparison) isCopyOfInput(name string) bool {
	_, inner, onMachine := machineOf(name)
	return onMachine && (isCarried(strings.TrimPrefix(inner, "files")) || inner == "index.txt" && c.onlyCarriedListed(name))
}

func (c *comparison) onlyCarriedListed(index string) bool {
	others := func(v view) []string {
		return slices.DeleteFunc(strings.Split(string(v.files[index].Data), "\n"), func(line string) bool {
			_, file, _ := strings.Cut(line, " /")
			return isCarried("/" + file)
		})
	}
	return slices.Equal(others(c.before), others(c.after))
}

// objectAt returns an empty object if there is none.
func (c *comparison) objectAt(v view, name string) *unstructured.Unstructured {
	if objects, _ := object.Parse(name, v.files[name].Data); len(objects) == 1 {
		return objects[0].Unstructured()
	}
	return &unstructured.Unstructured{}
}

func describe(o *unstructured.Unstructured) string {
	return fmt.Sprint(object.ID{Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()})
}

func differ(before, after *unstructured.Unstructured, field ...string) bool {
	was, _, _ := unstructured.NestedFieldNoCopy(before.Object, field...)
	is, _, _ := unstructured.NestedFieldNoCopy(after.Object, field...)
	return !reflect.DeepEqual(was, is)
}
