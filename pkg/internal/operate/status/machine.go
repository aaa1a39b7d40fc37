package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// Machine is the status of one. Its state is "ok", or the kinds of its problems with commas between.
type Machine struct {
	Name    string      `json:"name"`
	Role    change.Role `json:"role"`
	Pool    string      `json:"pool,omitempty"`
	Address string      `json:"address"`
	Answers bool        `json:"answers"`
	// WantedRevision is empty if it has left the config, and ActualRevision if it is bare or does not answer.
	WantedRevision string               `json:"wantedRevision"`
	ActualRevision string               `json:"actualRevision"`
	DriftedFiles   []survey.DriftedFile `json:"driftedFiles"`
	FailedUnits    []string             `json:"failedUnits"`
	RebootPending  bool                 `json:"rebootPending"`
	Check
	// Notes are worth knowing, and are no problem of this cluster's.
	Notes []string `json:"notes"`

	kinds []string
}

func (m *Machine) report(kind, message string, log ...string) {
	if !slices.Contains(m.kinds, kind) {
		m.kinds = append(m.kinds, kind)
	}
	m.State = strings.Join(m.kinds, ", ")
	m.add(message, log...)
}

func (c Checker) checkMachine(cluster *survey.Cluster, found *survey.Machine) Machine {
	m := Machine{
		Name:         found.Name,
		Role:         found.Role,
		Pool:         found.Pool,
		Address:      found.Target.Host,
		Answers:      found.Report != nil,
		DriftedFiles: []survey.DriftedFile{},
		FailedUnits:  []string{},
		Check:        newCheck("ok"),
		Notes:        []string{},
	}
	if found.Config == nil {
		m.report("left the config", "the config no longer has it; "+
			"`render deploy --allow "+string(change.RemoveMachines)+"` takes it out of the cluster")
		return m
	}
	m.WantedRevision = found.Config.Revision
	switch {
	case found.Report == nil:
		m.report("unreachable", found.Err.Error())
	case found.Refusal() != "":
		m.report("cannot take its config", found.Refusal())
	case found.Report.Bare():
		m.report("not installed", "it has no config yet")
		return m
	default:
		m.ActualRevision = found.Drift.Revision
		m.checkFiles(found, c.Build(found.Report.Arch))
		m.checkUnits(found)
	}
	if found.HasNode() && cluster.API != nil {
		m.checkNode(found, c.Surveyor.Assets.Record.PodNetwork)
	}
	if found.Unverified() {
		m.report("being deployed", "a deploy has begun on it, and has not found it healthy yet")
	}
	return m
}

func (m *Machine) checkFiles(found *survey.Machine, build string) {
	m.DriftedFiles = append(m.DriftedFiles, found.Drift.Files...)
	for _, file := range found.Drift.Files {
		if file.Path == paths.Inventory && file.State == survey.Behind && len(found.Drift.Files) > 1 {
			continue // it only lists the others
		}
		name := diag.Printable(file.Path)
		switch file.State {
		case survey.Edited:
			m.report("edited", name+" was edited on the machine")
		case survey.Missing:
			m.report("edited", name+" was deleted on the machine")
		case survey.Differs:
			m.report("behind", name+" is behind the config, or was edited on the machine")
		case survey.Surplus:
			m.report("behind", name+" is left over from an earlier config")
		case survey.Behind:
			m.report("behind", name+" is behind the config")
		}
	}
	for _, difference := range found.Differences(build) {
		m.report("behind", difference)
	}
	if warning := found.Drift.Keys.Warning; warning != "" {
		m.Notes = append(m.Notes, diag.Printable(warning))
	}
	for _, program := range found.Report.OwedRestarts() {
		m.report("behind", diag.Printable(program)+" has yet to restart with its new files")
	}
	if pending := found.Report.RebootPending(); len(pending) > 0 {
		m.RebootPending = true
		m.report("reboot pending", "a reboot puts into effect: "+diag.Printable(strings.Join(pending, ", ")))
	}
}

func (m *Machine) checkUnits(found *survey.Machine) {
	if len(found.Report.Units) == 0 { // it describes even a unit that does not exist
		m.report("no systemd", "systemctl says nothing of its units")
	}
	own := append(found.Config.Units(), "render-install.service")
	for _, name := range slices.Sorted(maps.Keys(found.Report.Units)) {
		unit := found.Report.Units[name]
		message := fmt.Sprintf("%s is %s", name, unit.State())
		isOwn := slices.Contains(own, name)
		switch {
		case !isOwn && unit.Failing():
			m.Notes = append(m.Notes, message+"; it is not of the config")
		case unit.Failing():
			m.FailedUnits = append(m.FailedUnits, name)
			m.report("failed unit", message, unit.Log...)
		case !isOwn || name == found.Config.BootstrapUnit(): // that has a check of its own
		case unit.Active == "activating" && (found.Config.Enables(name) || slices.Contains(survey.Preparatory, name)):
			m.report("starting", message, unit.Log...)
		case unit.Active != "active" && slices.Contains(survey.Essential, name):
			m.report("stopped unit", message, unit.Log...)
		}
	}
}

func (m *Machine) checkNode(found *survey.Machine, hasNetwork bool) {
	var kubeletLog []string
	if found.Report != nil && len(m.FailedUnits) == 0 {
		const shown = 3 // a kubelet that runs says much, and all of it at length
		kubeletLog = found.Report.Units["kubelet.service"].Log
		kubeletLog = kubeletLog[max(len(kubeletLog)-shown, 0):]
	}
	node := found.Node
	if node == nil {
		m.report("no Node", "its kubelet has not registered", kubeletLog...)
		return
	}
	ready := kube.NodeReady(*node)
	message := "its Node is not Ready: " + diag.Printable(ready.Message)
	lacksNetwork := strings.Contains(ready.Message, "NetworkPluginNotReady")
	switch {
	case ready.Status == corev1.ConditionTrue:
	case lacksNetwork && !hasNetwork:
		m.Notes = append(m.Notes, "its Node is not Ready until you install a pod network")
	default:
		m.report("not Ready", message, kubeletLog...)
	}
	for _, difference := range found.CompareNode(node).Differences() {
		m.report("behind", difference)
	}
	if node.Spec.Unschedulable && !found.CordonedByDeploy() {
		m.Notes = append(m.Notes, "someone has cordoned its Node")
	}
}
