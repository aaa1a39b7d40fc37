package flagcheck

import "github.com/renderer/renderer/pkg/internal/model/cmdline"

// connectionFlags have no effect beside --config.
var connectionFlags = []string{"kube-api-burst", "kube-api-content-type", "kube-api-qps"}

func scheduler(line cmdline.Line) Problems {
	if line.Value("config") == "" {
		return LeaderElection(line, Lease{})
	}
	// The lease also depends on the file, and is checked with that.
	var problems Problems
	for _, flag := range line.All(connectionFlags...) {
		problems = append(problems, warningAt(flag,
			"the scheduler ignores --%s beside --config; set it under clientConnection in that file", flag.Name())...)
	}
	return problems
}
