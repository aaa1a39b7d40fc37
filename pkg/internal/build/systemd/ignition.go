package systemd

import (
	"strings"

	"github.com/coreos/go-systemd/v22/unit"
)

// ForIgnition returns a unit file in a form that Ignition takes, with the same meaning and the same line numbers.
//
// Ignition validates a unit with go-systemd, for which a comment ends a continued line, and refuses to boot if it
// cannot read the rest. So each such comment gets a backslash at its end, which systemd ignores. go-systemd also misses
// a backslash before \r\n, so lines end with \n. A file that it reads stays as it is. This can go once the Ignition of
// every supported OS reads such files.
func ForIgnition(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	if _, err := unit.DeserializeOptions(strings.NewReader(text)); err == nil {
		return text
	}
	var adapted strings.Builder
	continues := false
	for whole := range strings.Lines(text) {
		line := strings.TrimRight(whole, "\r\n")
		adapted.WriteString(line)
		switch {
		case !isComment(line):
			continues = isContinued(line)
		case continues && !strings.HasSuffix(line, `\`):
			adapted.WriteString(` \`)
		}
		adapted.WriteByte('\n')
	}
	return adapted.String()
}
