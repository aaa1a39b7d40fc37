package flagcheck

import (
	"slices"
	"strconv"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

func apiServer(line cmdline.Line, objects []object.Object) Problems {
	return slices.Concat(
		oidc(line),
		authorization(line),
		admission(line),
		auditLog(line),
		goAway(line.Last("goaway-chance")),
		privileged(line.Last("allow-privileged"), objects),
		runtimeConfig(line, objects),
	)
}

func auditLog(line cmdline.Line) Problems {
	path := line.Last("audit-log-path")
	if path.Value() == "" { // the API server then looks at none of the log's flags
		return nil
	}
	problems := slices.Concat(
		oneOf(line.Last("audit-log-format"), "json", "legacy"),
		oneOf(line.Last("audit-log-mode"), "batch", "blocking", "blocking-strict"),
	)
	if line.Value("audit-policy-file") == "" {
		problems = append(problems, warningAt(path, "with no --audit-policy-file, the API server logs nothing to "+
			"--audit-log-path; controlPlane.apiServer.audit sets both")...)
	}
	return problems
}

func goAway(flag cmdline.Flag) Problems {
	const most = 0.02
	chance, _ := strconv.ParseFloat(flag.Value(), 64) // 0 if it is not given
	if chance < 0 || chance > most {
		return errorAt(flag, "--goaway-chance is %s, expected 0 to %v, such as 0.001", flag.Value(), most)
	}
	return nil
}

func privileged(flag cmdline.Flag, objects []object.Object) Problems {
	if !flag.Is(false) {
		return nil
	}
	for _, o := range objects {
		if hasPrivilegedContainer(o.Unstructured().Object) {
			return errorAt(flag, "with --allow-privileged=false the API server refuses %s, which is privileged; "+
				"remove the flag, and limit other pods with controlPlane.apiServer.podSecurity", o.ID())
		}
	}
	return nil
}

func hasPrivilegedContainer(content map[string]any) bool {
	isPrivileged := func(container any) bool {
		return object.ValueAt(container, "securityContext", "privileged") == true
	}
	for _, pod := range []any{content["spec"], object.ValueAt(content, "spec", "template", "spec")} {
		for _, key := range []string{"initContainers", "containers"} {
			containers, _ := object.ValueAt(pod, key).([]any)
			if slices.ContainsFunc(containers, isPrivileged) {
				return true
			}
		}
	}
	return false
}
