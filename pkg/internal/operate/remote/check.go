package remote

import (
	"os/exec"
	"regexp"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// plainProgram matches the first word of a command line, if the shell takes that as it is.
var plainProgram = regexp.MustCompile(`^([\w./+-]+)(\s|$)`)

// Check refuses to go on where there is no ssh, or the command in its place could never run. It does not run that.
func (s SSH) Check() error {
	needed := "ssh"
	if s.Command != "" {
		needed = "sh"
	}
	if _, err := exec.LookPath(needed); err != nil {
		return diag.Errorf("this needs %s, and there is none on the PATH; the renderer's container has none, so "+
			`copy the program out with: docker run --rm --user "$(id -u)" --volume "$PWD:/work" renderer `+
			"extract --to render", needed)
	}
	if s.Command == "" {
		return nil
	}
	if said, err := exec.Command("sh", "-n", "-c", s.commandLine()).CombinedOutput(); err != nil {
		return diag.Errorf("--ssh is no command line for sh: %s", lastLine(string(said)))
	}
	match := plainProgram.FindStringSubmatch(s.Command)
	if match != nil && exec.Command("sh", "-c", `command -v -- "$0"`, match[1]).Run() != nil {
		return diag.Errorf("--ssh names %s, and there is no such program", match[1])
	}
	return nil
}
