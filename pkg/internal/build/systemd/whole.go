package systemd

import (
	"path"
	"slices"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"
)

// checkWhole finds what shows only once all of a unit's files are read.
func (u *Unit) checkWhole() {
	if u.complete && len(u.assignments) == 0 { // it asks for nothing, and so loses nothing
		return
	}
	switch u.kind() {
	case "service":
		u.checkService()
	case "mount":
		u.checkNamedFor("Where")
		u.require("a What=, such as What=/dev/disk/by-label/data", "What")
	case "automount":
		u.checkNamedFor("Where")
	case "swap":
		u.checkNamedFor("What")
	case "timer":
		u.checkTimer()
	case "socket":
		u.require("something to listen on, such as ListenStream=8080", "ListenStream", "ListenDatagram",
			"ListenSequentialPacket", "ListenFIFO", "ListenNetlink", "ListenSpecial", "ListenMessageQueue",
			"ListenUSBFunction")
	case "path":
		u.require("a path to watch, such as PathChanged=/etc/hosts",
			"PathExists", "PathExistsGlob", "PathChanged", "PathModified", "DirectoryNotEmpty")
	}
}

// require reports a unit whose list of these keys is empty.
func (u *Unit) require(what string, keys ...string) {
	cleared, wasCleared := u.clearing(keys...)
	if len(u.list(u.section(), keys...)) == 0 && (u.complete || wasCleared) {
		u.errorf(u.blame(cleared), "systemd refuses a %s without %s in [%s]", u.kind(), what, u.section())
	}
}

// clearing returns the last empty assignment to one of the keys.
func (u *Unit) clearing(keys ...string) (assignment, bool) {
	for _, a := range slices.Backward(u.assignments) {
		if a.section == u.section() && a.value == "" && slices.Contains(keys, a.key) {
			return a, true
		}
	}
	return assignment{}, false
}

func (u *Unit) checkTimer() {
	if !isTrue(u.Value("OnClockChange")) && !isTrue(u.Value("OnTimezoneChange")) {
		u.require("a trigger, such as OnCalendar=daily or OnBootSec=5min",
			"OnCalendar", "OnActiveSec", "OnBootSec", "OnStartupSec", "OnUnitActiveSec", "OnUnitInactiveSec")
	}
}

// checkNamedFor is for a unit whose name has to be the escaped form of a path.
func (u *Unit) checkNamedFor(key string) {
	a := u.last(u.section(), key)
	if !path.IsAbs(a.value) || strings.Contains(a.value, "%") {
		return
	}
	want := unit.UnitNamePathEscape(path.Clean(a.value)) + path.Ext(u.name)
	if u.name != want {
		u.errorf(u.blame(a), "systemd refuses %s, since its name does not match its %s=; name it %s",
			u.name, key, a.quoteName(want))
	}
}

// quoteName is quote for a unit's name, in which YAML's single quotes keep a backslash.
func (a assignment) quoteName(name string) string {
	if a.file.Secret {
		return "as `systemd-escape --path` prints that path"
	}
	return "'" + name + "'"
}
