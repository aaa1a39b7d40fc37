package systemd

import (
	"slices"
	"strings"
)

// usualTargets are those that units are installed into.
var usualTargets = []string{
	"basic.target", "default.target", "graphical.target", "local-fs.target", "multi-user.target",
	"network-online.target", "paths.target", "remote-fs.target", "sockets.target", "swap.target", "sysinit.target",
	"timers.target",
}

// CheckEnabled returns the problems of a unit that is to start at boot. exists reports whether the machine's config
// has a unit. Call it after Check.
func (u *Unit) CheckEnabled(exists func(name string) bool) []Problem {
	u.problems = nil
	wanters := slices.Concat(
		u.list("Install", "WantedBy"), u.list("Install", "RequiredBy"), u.list("Install", "UpheldBy"))
	others := slices.Concat(u.list("Install", "Alias"), u.list("Install", "Also"))
	hasOwnFile := u.complete && !u.files[0].Builtin
	if hasOwnFile && len(wanters)+len(others) == 0 {
		u.errorf(place{file: u.files[0]}, "it is enabled, but has no install section that says when to start it; "+
			"add [Install] with WantedBy=%s", u.usualTarget())
	}
	for _, a := range wanters {
		for name := range strings.FieldsSeq(a.value) {
			i := slices.IndexFunc(usualTargets, func(target string) bool { return spelling(target) == spelling(name) })
			if i >= 0 && name != usualTargets[i] && !exists(name) {
				u.errorf(a.place, "%s: no boot reaches %s, so the unit would never start; did you mean %s?",
					a.key, a.quote(name), usualTargets[i])
			}
		}
	}
	return u.problems
}

func (u *Unit) usualTarget() string {
	if u.kind() == "timer" {
		return "timers.target"
	}
	return "multi-user.target"
}

// spelling is the same for the names of targets that differ in case, hyphens or a plural.
func spelling(name string) string {
	stem, isTarget := strings.CutSuffix(strings.ToLower(name), ".target")
	if !isTarget {
		return name
	}
	return strings.TrimSuffix(strings.NewReplacer("-", "", "_", "", ".", "").Replace(stem), "s")
}

// Activates returns the unit that a timer, a path or a socket starts, or "" if that is not known.
func (u *Unit) Activates() string {
	key := map[string]string{"timer": "Unit", "path": "Unit", "socket": "Service"}[u.kind()]
	named := u.Value(key)
	stem := strings.TrimSuffix(u.name, "."+u.kind())
	switch {
	case key == "" || !u.complete || strings.Contains(named, "%"):
		return ""
	case named != "":
		return named
	case isTrue(u.Value("Accept")):
		return stem + "@.service"
	}
	return stem + ".service"
}
