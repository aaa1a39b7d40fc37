package survey

import (
	"encoding/json"
	"io/fs"
	"net/netip"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/receipt"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/sshkeys"
)

// Report is what a machine said of itself at one moment.
type Report struct {
	// Arch is as Go names it.
	Arch string
	// Boot is new at each boot.
	Boot   string
	Uptime time.Duration
	// Build is the id of the renderer that its units run. It is empty for release 0.1.0, and if there is none.
	Build string
	// Entries describe the paths that were asked for or are in its inventory, as far as they exist.
	Entries map[string]Entry
	// Owners are those of Entries.
	Owners map[string]Ownership
	// Files has the contents of those that were to be read, and its certificates.
	Files sshkeys.Files
	// Units has those that were asked for, and any other that has failed or is starting.
	Units map[string]Unit
	// Programs has etcd and those of the control plane, as far as the machine is meant to run them.
	Programs map[string]Program
	// Members are those of etcd, as the machine's own member knows them.
	Members []Member
}

// Entry is a file, a link or a directory.
type Entry struct {
	Mode fs.FileMode
	// Digest is the SHA-256 of its contents, or of a link's target, in hex.
	Digest string

	// WrongOwner is set where the entry is compared with a config that gives it another.
	WrongOwner bool
}

// linkEntry returns that of a symbolic link. One that masks a unit counts as empty.
func linkEntry(target string) Entry {
	if target == "/dev/null" {
		target = ""
	}
	return Entry{Mode: fs.ModeSymlink, Digest: receipt.Digest([]byte(target))}
}

// Ownership is the owner of a file, both by number and by name.
type Ownership struct{ IDs, Names machine.Owner }

// Is reports whether the file has the user and the group that a config gives, as far as it gives them.
func (o Ownership) Is(wanted machine.Owner) bool {
	hasUser := slices.Contains([]string{"", o.IDs.User, o.Names.User}, wanted.User)
	hasGroup := slices.Contains([]string{"", o.IDs.Group, o.Names.Group}, wanted.Group)
	return hasUser && hasGroup
}

// Unit is the state of a systemd unit.
type Unit struct {
	// Active, Sub and FileState are systemd's words, such as activating, auto-restart and enabled.
	Active, Sub, FileState string
	// Invocation is new at each start.
	Invocation string
	// Restarts counts the times that systemd has started it again by itself.
	Restarts int
	// HasJob is true while a start or a stop is queued or under way.
	HasJob bool
	// Log has its last lines, if it is in trouble or is one of those that most trouble shows in.
	Log []string
}

// Failing is true of a unit that has failed, be it for good or until systemd tries again.
func (u Unit) Failing() bool { return u.Active == "failed" || strings.HasPrefix(u.Sub, "auto-restart") }

// State returns the unit's state as systemctl shows it.
func (u Unit) State() string {
	if u.Active == u.Sub {
		return u.Active
	}
	return u.Active + " (" + u.Sub + ")"
}

// Program is etcd, or one of the control plane's, as seen from its own machine.
type Program struct {
	// Problem is empty if it answers that it is healthy.
	Problem string
	// Started is the uptime at which its newest process began, or 0 if there is none.
	Started time.Duration
	Log     []string
}

// TimedOut is true of a program that has not answered in time, and so may only be slow. 28 is curl's code for that.
func (p Program) TimedOut() bool { return strings.Contains(p.Problem, "curl: (28)") }

// Member is a member of etcd.
type Member struct {
	// Name is empty until a member that was added has started.
	Name    string     `json:"name"`
	Address netip.Addr `json:"address"`
	Learner bool       `json:"learner,omitempty"`
	// Started is false of one that has never run.
	Started bool `json:"started"`
}

// Has reports whether a path exists. It has to be one that was asked for.
func (r *Report) Has(name string) bool {
	_, described := r.Entries[name]
	_, read := r.Files[name]
	return described || read
}

// Identity returns which node the machine is. It is empty on a bare host, and if the file is damaged.
func (r *Report) Identity() record.Identity {
	identity, err := record.ParseIdentity(r.Files.Read(paths.IdentityFile))
	if err != nil {
		return record.Identity{}
	}
	return identity
}

func (r *Report) trust() pki.Trust {
	return pki.TrustOf(r.Files.Read(paths.ClusterCA), r.Identity().Roots)
}

// nodeName returns the name under which the machine's kubelet has joined, or "" if it has not.
func (r *Report) nodeName() string {
	certs := pki.CertsIn(r.Files.Read(paths.KubeletClientCert))
	if len(certs) == 0 {
		return ""
	}
	return strings.TrimPrefix(certs[0].Subject.CommonName, "system:node:")
}

// Bare is true of a host that has no config, or whose first installation was cut short.
func (r *Report) Bare() bool { return !r.Has(paths.IdentityFile) && !r.Has(paths.Inventory) }

// Mark returns what a deploy has left on a machine that it has not found healthy since, or nil.
func (r *Report) Mark() *agentapi.Mark {
	if !r.Has(paths.DeployMark) {
		return nil
	}
	var mark agentapi.Mark
	_ = json.Unmarshal(r.Files.Read(paths.DeployMark), &mark) // a damaged one still says that a check is owed
	return &mark
}

// RebootPending returns the paths that take effect at the next boot.
func (r *Report) RebootPending() []string { return lines(r.Files.Read(paths.RebootMark)) }

// installJournal has the keys of paths.InstallJournal that say whether anything is left to do.
type installJournal struct {
	Unfinished bool
	Restarts   []string
}

func (r *Report) journal() installJournal {
	var journal installJournal
	_ = yaml.Unmarshal(r.Files.Read(paths.InstallJournal), &journal) // an install names a damaged one
	return journal
}

// InstallPending is true if an installation was cut short, or systemd has yet to put it into effect.
func (r *Report) InstallPending() bool { return r.journal().Unfinished || r.Has(paths.Activation) }

// restartPatience is how long a slow kubelet may take to act on a changed static pod. After that the change was one
// that needs no restart, such as a comment.
const restartPatience = 5 * time.Minute

// OwedRestarts returns the programs that still run as they did before their files were changed.
func (r *Report) OwedRestarts() []string {
	owed := r.journal().Restarts
	mark := r.Mark()
	if mark == nil || mark.Boot != r.Boot || r.Uptime-mark.Uptime > restartPatience {
		return owed
	}
	for _, name := range mark.Pods {
		program, known := r.Programs[name]
		if known && program.Started < mark.Uptime && !slices.Contains(owed, name) {
			owed = append(owed, name)
		}
	}
	return owed
}

// Serves reports whether a program is healthy, and is not about to restart.
func (r *Report) Serves(program string) bool {
	state, known := r.Programs[program]
	return known && state.Problem == "" && !slices.Contains(r.OwedRestarts(), program)
}

func lines(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}
