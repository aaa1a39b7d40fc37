package overlay

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// A Secret's keys are shown in a review and a diff. kustomize makes a key of whatever starts a line or a literal, so
// the checks here find a value that would end up as one. Their messages quote nothing.

const remedyForLines = "a value ends with its line, so put one of several lines in a file of its own, under files"

var (
	endsInBase64     = regexp.MustCompile(`[A-Za-z0-9+/]{40}$`)
	lastLineOfBase64 = regexp.MustCompile(`^(?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{3}=$`)
)

// pairProblem returns what is wrong with a key=value of a Secret, or "".
func pairProblem(pair string) string {
	key, value, hasValue := strings.Cut(pair, "=")
	isPadding := value == "=" // of a value in base64 that has lost its key
	switch {
	case !hasValue || key == "" || isPadding:
		return "expected key=value"
	case len(validation.IsConfigMapKey(key)) > 0:
		return "expected key=value, with only letters, digits, '-', '_' and '.' in the key"
	}
	return ""
}

// envProblem returns the first line of a Secret's env file that is not one whole pair, counted from 1, or 0.
func envProblem(text string) (number int, problem string) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		line = strings.TrimLeft(line, " \t")
		if line == "" || line[0] == '#' {
			continue
		}
		wrapsBase64 := i > 0 && endsInBase64.MatchString(lines[i-1]) && lastLineOfBase64.MatchString(line) &&
			line != strings.ToUpper(line) && line != strings.ToLower(line)
		_, value, _ := strings.Cut(line, "=")
		switch problem := pairProblem(line); {
		case problem != "":
			return i + 1, problem + "; " + remedyForLines
		case wrapsBase64:
			return i + 1, "this seems to continue the line above; " + remedyForLines
		case continuesIn(value, lines[i+1:]):
			return i + 1, "this value seems to go on in the next line; " + remedyForLines
		}
	}
	return 0, ""
}

// continuesIn reports whether a value opens a quote or a PEM block, which only a later line closes.
func continuesIn(value string, later []string) bool {
	for _, line := range later {
		line = strings.TrimSpace(line)
		for _, quote := range []string{`"`, `'`} {
			opens := strings.HasPrefix(value, quote) && strings.Count(value, quote) == 1
			if opens && strings.HasSuffix(line, quote) && strings.Count(line, quote) == 1 {
				return true
			}
		}
		opens := strings.Contains(value, "-----BEGIN") && !strings.Contains(value, "-----END")
		if opens && strings.HasPrefix(line, "-----END") {
			return true
		}
	}
	return false
}
