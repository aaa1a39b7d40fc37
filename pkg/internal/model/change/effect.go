// Package change answers one question for every command: what does going from one rendered state to another do
// to a running cluster? It reads no config and no cluster, so render, diff, apply and install all get the same answer.
//
// Two rules go with it. Make before break: nothing is removed while something still depends on it, or before its
// replacement works. Identity is the server's: two objects are the same if the API resolves them to the same thing.
package change

import (
	"fmt"
	"slices"
)

// Effect is what a change does. A greater one is worse.
type Effect int

// The effects, from the mildest to the worst.
const (
	// None does nothing to a running cluster.
	None Effect = iota
	// Apply changes objects, and may restart workloads.
	Apply
	// Install changes files on machines, and may restart units.
	Install
	// Reboot is Install, in effect after a reboot.
	Reboot
	// Replace needs the machine to be made anew.
	Replace
	// Destroy takes machines or data away.
	Destroy
	// Break is not survived by the cluster, and needs --allow.
	Break
)

func (e Effect) String() string {
	return [...]string{"none", "apply", "install", "reboot", "replace", "destroy", "break"}[e]
}

// MarshalText returns the name that `render diff --format json` prints.
func (e Effect) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// Outcome is the worst effect on one machine, pool or object, with the reason for each effect on it.
type Outcome struct {
	Effect  Effect   `json:"effect"`
	Reasons []string `json:"reasons"`
}

func (o *Outcome) note(effect Effect, format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	if effect > o.Effect {
		o.Effect = effect
		o.Reasons = slices.Insert(o.Reasons, 0, reason)
		return
	}
	o.Reasons = append(o.Reasons, reason)
}
