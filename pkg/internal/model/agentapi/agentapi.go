// Package agentapi is what `render deploy` and the copy of itself that it runs on a machine say to each other.
//
// Deploy writes one Request to the agent's standard input, as a line of JSON. The agent writes a Message on each line
// of its standard output, and the last has Done set. Both are the same build, so none of this is a stored format,
// except for Mark.
package agentapi

import (
	"net/netip"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/change"
)

// Program is where deploy keeps its copy of itself. The directory is writable on every OS.
const Program = "/opt/render/render"

// Prefix starts each line of the agent's, which tells it from whatever the login shell prints.
const Prefix = "render-agent "

// LoginWorks is deploy's answer to Message.WantsLogin. Anything else, or nothing, means that it does not.
const LoginWorks = "login works"

// Task is what the agent is to do. Each is safe to kill and to repeat.
type Task string

// The tasks.
const (
	// Preview says what Install would restart.
	Preview Task = "preview"
	// Install leaves the mark, loads the image if the machine needs it, installs and activates.
	Install Task = "install"
	// Keys converges the SSH keys.
	Keys Task = "keys"
	// Reboot leaves the mark and reboots.
	Reboot Task = "reboot"
	// RenewKubelet leaves the mark, and has the kubelet work with new certificates.
	RenewKubelet Task = "renew-kubelet"
	// Confirm takes the mark away.
	Confirm Task = "confirm"
	// Retire stops the kubelet and every pod for good. It deletes no data.
	Retire Task = "retire"
	// The rest run on a member of etcd.
	Snapshot       Task = "snapshot"
	AnnounceMember Task = "announce-member"
	PromoteMember  Task = "promote-member"
	RemoveMember   Task = "remove-member"
)

// Request is one task and its input.
type Request struct {
	// Version is deploy's own. An agent of another refuses.
	Version string
	Task    Task
	// Config is the machine's file from machines/.
	Config []byte
	// Only and Allow are as for `render install`.
	Only  string
	Allow change.Permits
	Mark  Mark
	// Units are to be enabled or disabled as the config has it, although no file of theirs may change.
	Units []string
	// Bootstrap, if set, is a bootstrap unit to start again, so that it renders the config that was just installed.
	Bootstrap string
	// Certificates are the paths of those that the kubelet is to get anew.
	Certificates []string
	// Member is the address of the member of etcd that the task is about.
	Member netip.Addr
}

// Message is one line from the agent.
type Message struct {
	// Log is a line of progress.
	Log string `json:",omitempty"`
	// WantsLogin asks deploy to log in anew, and to answer on standard input.
	WantsLogin bool `json:",omitempty"`

	Done  bool   `json:",omitempty"`
	Error string `json:",omitempty"`
	// BadInput is true of an error that trying again will not fix.
	BadInput bool     `json:",omitempty"`
	Restarts Restarts `json:",omitzero"`
}

// Restarts is what an installation disturbs.
type Restarts struct {
	Units []string
	// Pods are static pods and the programs of the control plane.
	Pods []string
	// Reboot is true if some of it takes effect only at the next boot.
	Reboot bool
}

// Mark is the contents of paths.DeployMark: what a deploy, this one or a later one, has to see before it
// takes the machine for healthy. It only ever gains keys.
type Mark struct {
	// Boot and Uptime say when the change was made. The agent sets them.
	Boot   string        `json:"boot"`
	Uptime time.Duration `json:"uptime"`
	// Units and Pods are those that the change restarts.
	Units []string `json:"units,omitempty"`
	Pods  []string `json:"pods,omitempty"`
	// Tolerated are the units and programs that were failing before, whatever the change does.
	Tolerated []string `json:"tolerated,omitempty"`
	// NeedsReady is true if the Node has to be Ready.
	NeedsReady bool `json:"needsReady,omitempty"`
}
