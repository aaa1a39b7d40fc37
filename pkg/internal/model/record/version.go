package record

import (
	"strconv"
	"strings"
)

// Minor returns that of a version such as 1.34.3 or v1.34.3, or 0.
func Minor(version string) int {
	_, rest, _ := strings.Cut(version, ".")
	rest, _, _ = strings.Cut(rest, ".")
	minor, _ := strconv.Atoi(rest)
	return minor
}
