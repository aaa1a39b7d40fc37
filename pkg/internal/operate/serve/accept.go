package serve

import (
	"fmt"
	"mime"
	"slices"
	"strconv"
	"strings"
)

const (
	ignitionType    = "application/vnd.coreos.ignition+json"
	cloudConfigType = "text/cloud-config"
	// ignitionMinor is that of the spec, 3.4, in which the configs are written.
	ignitionMinor = 4
)

// accepts reports whether an Accept header allows a content type. Ignition names the newest spec that it
// knows and then */*, yet can use nothing else. So if the header names Ignition's type, that alone decides.
func accepts(header, contentType string) bool {
	if strings.TrimSpace(header) == "" {
		return true
	}
	have, _, _ := mime.ParseMediaType(contentType)
	major, _, _ := strings.Cut(have, "/")
	matching := []string{have, major + "/*", "*/*"}
	if have == ignitionType {
		matching = append(matching, "application/json")
	}

	var ignitionSpecs []string
	matched := false
	for item := range strings.SplitSeq(header, ",") {
		mediaType, parameters, err := mime.ParseMediaType(item)
		if err != nil || isZero(parameters["q"]) {
			continue
		}
		if mediaType == ignitionType {
			ignitionSpecs = append(ignitionSpecs, parameters["version"])
		}
		if slices.Contains(matching, mediaType) {
			matched = true
		}
	}
	if len(ignitionSpecs) > 0 {
		return have == ignitionType && slices.ContainsFunc(ignitionSpecs, readsOurSpec)
	}
	return matched
}

func isZero(quality string) bool {
	value, err := strconv.ParseFloat(quality, 64)
	return err == nil && value == 0
}

// readsOurSpec takes the newest spec that a client knows, or "" if it did not say.
func readsOurSpec(version string) bool {
	if version == "" {
		return true
	}
	var minor int
	_, err := fmt.Sscanf(version, "3.%d", &minor)
	return err == nil && minor >= ignitionMinor
}
