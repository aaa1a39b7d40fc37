package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// choose sets into to the option that text names, in any letter case.
func choose(into *string, text []byte, options ...string) error {
	for _, option := range options {
		if strings.EqualFold(option, string(text)) {
			*into = option
			return nil
		}
	}
	return fmt.Errorf("got %q, expected one of: %s", text, strings.Join(options, ", "))
}

// chooser is a type that has one of a few values. The decoder takes any letter case, and the schema lists them.
type chooser interface{ Choices() []string }

func names[T ~string](options ...T) []string {
	all := make([]string, len(options))
	for i, option := range options {
		all[i] = string(option)
	}
	return all
}

// Waiver names a disputed check that the user has chosen to pass over.
type Waiver string

// The checks that `allow` can waive.
const (
	EvenEtcd       Waiver = "even-etcd"
	RebootQuorum   Waiver = "reboot-quorum"
	BigUserData    Waiver = "big-user-data"
	UnknownOptions Waiver = "unknown-options"
)

func (Waiver) Choices() []string { return names(EvenEtcd, RebootQuorum, BigUserData, UnknownOptions) }

// Disputed reports an error that the user may waive, and names the waiver.
func (c *Config) Disputed(r diag.Report, waiver Waiver, format string, args ...any) {
	r.Add(c.dispute(waiver, fmt.Sprintf(format, args...)))
}

func (c *Config) dispute(waiver Waiver, message string) error {
	if slices.Contains(c.Allow, waiver) {
		return nil
	}
	return fmt.Errorf("%s; to go on regardless, add `allow: [%s]`", message, waiver)
}
