package change

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/parallel"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// Machine is what happens to one named machine, or to those that booted a pool's config.
type Machine struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Unnamed is true if Name is a pool's, and stands for whichever machines have booted its config.
	Unnamed bool `json:"unnamed,omitempty"`
	// New is true of a machine that the earlier state lacks.
	New bool `json:"new,omitempty"`
	Outcome
	// Units and Pods restart when the machine is installed.
	Units []string `json:"units,omitempty"`
	Pods  []string `json:"pods,omitempty"`

	// written are the paths that an install writes or removes.
	written []string
	// byHand are the changes that an install does not make to a machine that is running.
	byHand []string
	// feedsPrograms is true if an install writes a file that the control plane or etcd names.
	feedsPrograms bool
}

func (m Machine) String() string {
	if m.Unnamed {
		return "unnamed machines of " + m.Name
	}
	return m.Name
}

// The changes that an install does not make.
const (
	sshKeysByHand = "`render install` leaves accounts alone, so it takes `render deploy` to change the sshKeys"
	labelsByHand  = "a kubelet registers its labels and taints only once, so it takes `render deploy` to change those"
	podByHand     = "a static pod of your own names a file that changes; restart it"
)

// machinesOf returns each named machine and each pool by name, with only its role.
func machinesOf(rec record.Record) map[string]Machine {
	all := map[string]Machine{}
	for _, pool := range rec.Pools {
		all[pool.Name] = Machine{Name: pool.Name, Role: Worker, Unnamed: true}
		for _, node := range pool.Nodes {
			all[node.Name] = Machine{Name: node.Name, Role: Worker}
		}
	}
	for _, node := range rec.Etcd {
		all[node.Name] = Machine{Name: node.Name, Role: Etcd}
	}
	for _, node := range rec.ControlPlaneNodes {
		all[node.Name] = Machine{Name: node.Name, Role: ControlPlane}
	}
	return all
}

// machines returns those that differ, the named ones first. managed are the pools that Cluster API runs.
func (c Comparison) machines(managed []string, observe Observer) ([]Machine, error) {
	was := machinesOf(c.Before.Record)
	is := machinesOf(c.After.Record)
	// A record that was edited by hand may lack a machine that has a config.
	names := slices.Concat(keysOfBoth(was, is), keysOfBoth(c.Before.configs.paths, c.After.configs.paths))
	slices.Sort(names)
	machines, err := parallel.Map(slices.Compact(names), func(name string) (Machine, error) {
		configs, err := c.changedConfigs(name, observe)
		if err != nil {
			return Machine{}, err
		}
		earlier, existed := was[name]
		m, exists := is[name]
		switch {
		case !existed && !exists, slices.Contains(managed, name):
		case !existed && m.Unnamed: // no machine has booted its config yet
		case !exists && earlier.Unnamed:
			m = earlier
			m.note(Destroy, "the config no longer has the pool, and its join token is revoked")
		case !exists:
			m = earlier
			m.note(Destroy, "the config no longer has it")
		case !existed:
			m.New = true
			m.note(Install, "it is new")
		default:
			if configs != nil {
				m.compareConfigs(configs.before.Model, configs.after.Model, c.After.Record.ServedByFirstNode)
			}
			m.compareDomains(c.Before, c.After)
		}
		return m, nil
	})
	machines = slices.DeleteFunc(machines, func(m Machine) bool { return len(m.Reasons) == 0 })
	slices.SortStableFunc(machines, func(a, b Machine) int { return a.rank() - b.rank() })
	return machines, err
}

type configPair struct{ before, after NodeConfig }

// changedConfigs returns nil, and decodes nothing, if a machine's config is the same in both outputs.
func (c Comparison) changedConfigs(name string, observe Observer) (*configPair, error) {
	was, err := c.Before.configs.files(name)
	if err != nil {
		return nil, err
	}
	is, err := c.After.configs.files(name)
	if err != nil || sameFiles(was, is) {
		return nil, err
	}
	configs := &configPair{before: c.Before.configs.decode(name, was), after: c.After.configs.decode(name, is)}
	return configs, observe(name, configs.before, configs.after)
}

func (m Machine) rank() int {
	if m.Unnamed {
		return 1
	}
	return 0
}

func (m *Machine) compareConfigs(was, is *machine.Machine, servesConfigs bool) {
	if was == nil || is == nil {
		m.note(Install, "its earlier config is missing, or was edited by hand")
		return
	}
	changed, removed := changedFiles(was, is)
	for _, reason := range traitsIn(was, changed).Mismatches(traitsIn(is, changed)) {
		m.note(Replace, "%s", reason)
	}
	if m.Effect == Replace {
		return
	}
	files := FileChanges{Paths: changed, Removed: removed, Before: was.Contents}
	m.noteFiles(is, files, servesConfigs)
	m.compareHostSettings(hostSettingsOf(was), hostSettingsOf(is), Replace)
	earlierStates := unitStates(was)
	states := unitStates(is)
	for _, name := range keysOfBoth(earlierStates, states) {
		if state := states[name]; state != earlierStates[name] {
			m.note(Install, "%s is %s", name, cmp.Or(state, "no longer set by the config"))
		}
	}
	if !slices.Equal(was.Dirs, is.Dirs) {
		m.note(Install, "its directories change")
	}
	if !slices.Equal(sshKeys(was), sshKeys(is)) {
		m.note(Install, "its sshKeys change")
		m.byHand = append(m.byHand, sshKeysByHand)
	}
	if files.changesLabels(is) || files.changesTaints(is) {
		m.byHand = append(m.byHand, labelsByHand)
	}
}

// noteFiles tells the files that running programs use from the copies that are kept for later. servesConfigs is
// true if the first control-plane node renders from its copy of the input.
func (m *Machine) noteFiles(after *machine.Machine, files FileChanges, servesConfigs bool) {
	changed, removed := files.Paths, files.Removed
	registration := files.onlyInRegistration(after)
	if len(registration) > 0 {
		m.note(Apply, "its Node's labels or taints change")
	}
	m.noteCutOff(after, files)
	renewed := renewedAmong(after, changed)
	var spare []string
	for _, name := range changed {
		verb := "changes"
		if slices.Contains(removed, name) {
			verb = "is removed"
		}
		switch {
		case slices.Contains(registration, name):
		case slices.Contains(renewed, name):
			spare = append(spare, "it reissues its certificates by itself")
		case path.Dir(name) == paths.RenderedPods:
			spare = append(spare, "its fallback copies of the control-plane pods are behind")
		case IsCopyOfInput(name) && !servesConfigs:
			spare = append(spare, "its copy of the config is behind")
		case NeedsReboot(name, slices.Contains(removed, name)):
			m.note(Reboot, "%s %s, which takes effect at a boot", name, verb)
		case SetsKernel(name) && DropsKernelSetting(name, files.Before(name), after.File(name)):
			m.note(Reboot, "%s loses a setting, which the kernel keeps until a boot", name)
		default:
			m.note(Install, "%s %s", name, verb)
		}
	}
	slices.Sort(spare)
	for _, reason := range slices.Compact(spare) {
		m.note(None, "%s", reason)
	}
	m.written = changed
	if m.Effect <= Apply {
		return
	}
	m.Units = UnitsToRestart(after, changed)
	m.findPodsToRestart(after, slices.DeleteFunc(slices.Clone(changed), func(name string) bool {
		return slices.Contains(removed, name)
	}))
}

// findPodsToRestart finds the static pods that the kubelet restarts since their own file is written, and the
// programs that the guard restarts since they name a file that is.
func (m *Machine) findPodsToRestart(after *machine.Machine, written []string) {
	for _, name := range written {
		if path.Dir(name) == paths.StaticPods {
			m.Pods = append(m.Pods, strings.TrimSuffix(path.Base(name), path.Ext(name)))
		}
	}
	for _, pod := range PodsToRestart(after, written) {
		switch {
		case pod == staticpod.Etcd || slices.Contains(staticpod.Plane, pod):
			m.feedsPrograms = true
			m.Pods = append(m.Pods, pod)
		case !slices.Contains(m.Pods, pod):
			m.byHand = append(m.byHand, podByHand)
		}
	}
	slices.Sort(m.Pods)
	m.Pods = slices.Compact(m.Pods)
}

func unitStates(m *machine.Machine) map[string]string {
	states := map[string]string{}
	for _, unit := range m.Units {
		switch {
		case unit.Masked:
			states[unit.Name] = "masked"
		case unit.IsEnabled():
			states[unit.Name] = "enabled"
		case unit.IsDisabled():
			states[unit.Name] = "disabled"
		}
	}
	return states
}

func sshKeys(m *machine.Machine) []string {
	keys := m.SSHKeys()
	slices.Sort(keys)
	return keys
}
