// Package trial is what `render validate --binaries` asks of the real programs, and what they answer. The package
// preflight makes a Trial from a config, and the package binaries runs it in a sandbox, which knows no config.
package trial

import (
	"encoding/json"
	"net/netip"
)

// The programs that are no pod of the control plane.
const (
	Kubelet   = "kubelet"
	KubeProxy = "kube-proxy"
)

// Trial is one sandbox's work.
type Trial struct {
	// Addresses go on the sandbox's loopback interface.
	Addresses []netip.Addr
	// Programs start in this order.
	Programs []Program
	// Objects go to the API server, if it is among the programs and starts.
	Objects []json.RawMessage
	Admin   Admin
}

// Admin is a superuser of the trial's API server.
type Admin struct {
	Server        string
	CA, Cert, Key []byte
}

// Program is a command line, and all that it can see.
//
// It passes when each of its Probes succeeds. With a Socket instead, it passes when it dials that, and with neither
// when it exits with 0.
type Program struct {
	Name string
	// Binary is its path on the host.
	Binary    string
	Args, Env []string
	Files     map[string][]byte
	// Dirs exist even if they are empty. Nothing can be written outside those that are Writable.
	Dirs, Writable []string

	Probes []Probe
	Socket string
	// Needs names an earlier program, which has to pass and then keeps running.
	Needs string
	// StandaloneArgs are for a program that cannot become ready without something outside the sandbox. With Args it
	// only has to answer a probe, in any way. Then it is started again with these.
	StandaloneArgs []string
	// Suspects are the user's own flags and settings.
	Suspects []Suspect
}

// Probe is a request with no credentials, as a kubelet makes.
type Probe struct {
	URL string
	// Expect is a text that the answer has to hold.
	Expect string
}

// Result has a verdict for each program, and one for each object unless there was no API server to ask.
type Result struct {
	Programs []Verdict
	Objects  []ObjectVerdict
}

// Outcome is how a program's run ended.
type Outcome int

// The outcomes.
const (
	// Skipped means that what it needs did not pass.
	Skipped Outcome = iota
	Passed
	Exited
	// Unhealthy means that it runs, and can never pass a probe.
	Unhealthy
	TimedOut
)

// Verdict is what became of a program.
type Verdict struct {
	Outcome Outcome
	// Message is in the program's own words, and may quote any of its files.
	Message string
	// Culprits are the indexes of the suspects that cause the failure. There may be none.
	Culprits []int
}

// ObjectVerdict is zero for an object that the API server accepts.
type ObjectVerdict struct {
	Causes []Cause
	// Unchecked says why the server could not decide.
	Unchecked string
}

// Cause is one reason to refuse an object. Its message may quote any of the object's values.
type Cause struct {
	// Field is a path such as spec.ports[0].name, or empty.
	Field   string
	Message string
}

// Binary is a real program on the host.
type Binary struct{ Path, Version string }
