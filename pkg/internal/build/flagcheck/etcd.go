package flagcheck

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

func etcd(line cmdline.Line) Problems {
	return slices.Concat(
		etcdServing(line),
		etcdTiming(line),
		etcdMembership(line),
		etcdRetention(line.Last("auto-compaction-retention")),
		etcdOldNames(line),
		etcdLogLevel(line.Last("log-level")),
		oneOf(line.Last("auto-compaction-mode"), "periodic", "revision"),
	)
}

// oneOf leaves a flag with no value to the program.
func oneOf(flag cmdline.Flag, choices ...string) Problems {
	if flag.Value() == "" || slices.Contains(choices, flag.Value()) {
		return nil
	}
	return errorAt(flag, "--%s is %q, expected one of %s", flag.Name(), flag.Value(), strings.Join(choices, ", "))
}

func etcdLogLevel(flag cmdline.Flag) Problems {
	levels := []string{"debug", "info", "warn", "error", "dpanic", "panic", "fatal"}
	if slices.Contains(levels, strings.ToLower(flag.Value())) {
		return nil
	}
	return oneOf(flag, levels...)
}

// etcd's defaults and limits. Its times are in milliseconds.
const (
	usualHeartbeat        = 100
	usualElection         = 1000
	longestElection       = 50_000
	heartbeatsPerElection = 5
)

func etcdTiming(line cmdline.Line) Problems {
	heartbeatFlag := line.Last("heartbeat-interval")
	electionFlag := line.Last("election-timeout")
	heartbeat := milliseconds(heartbeatFlag, usualHeartbeat)
	election := milliseconds(electionFlag, usualElection)
	switch {
	case heartbeat == 0:
		return errorAt(heartbeatFlag, "--heartbeat-interval is 0, expected at least 1; the default is %d ms",
			usualHeartbeat)
	case election > longestElection:
		return errorAt(electionFlag, "--election-timeout is %d ms, expected at most %d", election, longestElection)
	case heartbeat > election/heartbeatsPerElection:
		return errorAmong(cmdline.Line{electionFlag, heartbeatFlag},
			"--election-timeout (%d ms) has to be at least %d times --heartbeat-interval (%d ms); "+
				"set both, usually with a factor of 10", election, heartbeatsPerElection, heartbeat)
	}
	return nil
}

func milliseconds(flag cmdline.Flag, usual uint64) uint64 {
	value, err := strconv.ParseUint(flag.Value(), 0, 64)
	if err != nil {
		return usual
	}
	return value
}

func etcdMembership(line cmdline.Line) Problems {
	var problems Problems
	if flag := line.Last("force-new-cluster"); flag.Is(true) {
		problems = errorAt(flag, "with --force-new-cluster, each member drops all the others every time it starts; "+
			"remove it, and to recover from lost members restore a snapshot")
	}
	for _, name := range []string{"discovery", "discovery-endpoints", "discovery-srv"} {
		if line.Value(name) != "" {
			problems = append(problems, errorAt(line.Last(name),
				"etcd refuses --%s beside --initial-cluster, which follows from the nodes; remove it", name)...)
		}
	}
	return problems
}

func etcdRetention(flag cmdline.Flag) Problems {
	value := cmp.Or(flag.Value(), "0")
	count, notCount := strconv.Atoi(value)
	_, notDuration := time.ParseDuration(value)
	isCount := notCount == nil && count >= 0
	if isCount || notDuration == nil {
		return nil
	}
	return errorAt(flag, "--auto-compaction-retention is %q, expected a whole number, "+
		"or a duration in hours or less, such as 24h", value)
}

// etcdOldNames finds a setting that is given both as etcd 3.5 named it and as 3.6 does. The latter may be built in.
func etcdOldNames(line cmdline.Line) Problems {
	var problems Problems
	hasGate := strings.Contains(line.Value("feature-gates"), "InitialCorruptCheck")
	for _, flag := range line {
		name, isOld := strings.CutPrefix(flag.Name(), "experimental-")
		if name == "initial-corrupt-check" && hasGate {
			name = "feature-gates"
		}
		if isOld && line.Has(name) {
			problems = append(problems, errorAmong(cmdline.Line{flag, line.Last(name)},
				"etcd refuses --%s beside %s, which has taken its place; remove the former",
				flag.Name(), line.Last(name))...)
		}
	}
	return problems
}
