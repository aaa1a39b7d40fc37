package systemd

import "slices"

func (u *Unit) checkService() {
	var starts []assignment // one for each command
	for _, a := range u.list("Service", "ExecStart") {
		starts = append(starts, slices.Repeat([]assignment{a}, len(commandsIn(a.value)))...)
	}
	if !u.complete {
		u.checkAmendedService(starts)
		return
	}
	kind := u.last("Service", "Type")
	restart := u.last("Service", "Restart")
	hasBusName := u.Value("BusName") != ""
	isOneshot := kind.value == "oneshot" || kind.value == "" && len(starts) == 0 && !hasBusName
	needsNoStart := isOneshot && u.actsWithoutStart()
	switch {
	case len(starts) == 0 && !needsNoStart:
		cleared, _ := u.clearing("ExecStart")
		u.errorf(u.blame(cleared), "systemd refuses a service without an ExecStart= in [Service]; add its command")
	case len(starts) > 1 && !isOneshot:
		u.reportSecondStart(starts, kind)
	case isOneshot && (restart.value == "always" || restart.value == "on-success"):
		u.errorf(u.blame(restart, kind), "systemd refuses Restart=%s with Type=oneshot; "+
			"take Restart=on-failure, or a timer", restart.value)
	case kind.value == "dbus" && !hasBusName:
		u.errorf(u.blame(kind), "systemd refuses Type=dbus without a BusName=; add one, or take another type")
	}
}

// actsWithoutStart reports whether a oneshot service has a use with no ExecStart.
func (u *Unit) actsWithoutStart() bool {
	action := u.last("Unit", "SuccessAction").value
	runsAtStop := len(u.list("Service", "ExecStop")) > 0 && isTrue(u.Value("RemainAfterExit"))
	return runsAtStop || action != "" && action != "none"
}

const howToReplace = "to replace the command, put an empty ExecStart= line before this one"

func (u *Unit) reportSecondStart(starts []assignment, kind assignment) {
	const refused = "systemd refuses a second ExecStart= unless Type=oneshot; "
	switch first, second := starts[0], starts[1]; {
	case !second.isUsers():
		u.errorf(u.blame(kind, first), refused+"%s has several", u.name)
	case first.file != second.file:
		u.errorf(second.place, refused+"%s has one already; "+howToReplace, u.name)
	default:
		u.errorf(second.place, refused+"set that type, or run the earlier commands with ExecStartPre=")
	}
}

// checkAmendedService is for drop-ins to a service of the OS whose type and command are not known.
func (u *Unit) checkAmendedService(starts []assignment) {
	kind := u.last("Service", "Type")
	cleared, wasCleared := u.clearing("ExecStart")
	switch {
	case kind.value == "oneshot":
	case len(starts) > 1 && kind.value != "":
		u.reportSecondStart(starts, kind)
	case len(starts) > 0 && !wasCleared:
		u.warnf(u.blame(starts...), "this adds to the ExecStart= that %s has, which systemd refuses unless "+
			"Type=oneshot; "+howToReplace, u.name)
	case len(starts) == 0 && wasCleared:
		u.warnf(u.blame(cleared), "this leaves %s without an ExecStart=; add the command to run after it", u.name)
	}
}
