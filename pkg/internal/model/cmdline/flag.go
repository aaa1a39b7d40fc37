// Package cmdline holds the flags of the programs that a cluster runs. A user's flag replaces every
// built-in flag of the same name, and its value is never split or changed.
package cmdline

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Flag is one command-line argument: --name or --name=value.
type Flag string

var flagName = regexp.MustCompile(`^[\w.-]+$`)

func (f *Flag) UnmarshalText(text []byte) error {
	head, _, _ := strings.Cut(string(text), "=")
	name := strings.TrimLeft(head, "-")
	switch {
	case strings.ContainsRune(string(text), 0):
		return errors.New("a command line cannot hold a NUL character")
	case !flagName.MatchString(name):
		return fmt.Errorf("%q is not a flag; write each as one item, in the form --name=value", head)
	case head != "--"+name:
		return fmt.Errorf("write this flag as --%s; inside [ ], quote a flag whose value has a comma", name)
	}
	*f = Flag(text)
	return nil
}

// Name returns the name without its dashes. Kubernetes reads _ as -.
func (f Flag) Name() string {
	head, _, _ := strings.Cut(string(f), "=")
	return strings.ReplaceAll(strings.TrimLeft(head, "-"), "_", "-")
}

// Value returns what follows the =.
func (f Flag) Value() string {
	_, value, _ := strings.Cut(string(f), "=")
	return value
}

// Override returns base without the flags that extra names, followed by extra.
func Override(base []string, extra []Flag) []string {
	replaced := map[string]bool{}
	for _, flag := range extra {
		replaced[flag.Name()] = true
	}
	var args []string
	for _, arg := range base {
		if !strings.HasPrefix(arg, "--") || !replaced[Flag(arg).Name()] {
			args = append(args, arg)
		}
	}
	for _, flag := range extra {
		args = append(args, string(flag))
	}
	return args
}

// IsQuoted reports whether the whole value is in one pair of quotes, as it might be for a shell.
func (f Flag) IsQuoted() bool {
	value := f.Value()
	return slices.ContainsFunc([]string{`"`, "'"}, func(quote string) bool {
		return strings.HasPrefix(value, quote) && strings.HasSuffix(value, quote) && strings.Count(value, quote) == 2
	})
}
