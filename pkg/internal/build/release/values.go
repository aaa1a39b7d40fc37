package release

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// needsValue goes by pflag's names of types. Any other is a word from the flag's own description, and tells nothing.
func needsValue(valueType string) bool {
	return slices.ContainsFunc([]string{"string", "int", "uint", "float", "duration", "Level", "map", "colon", "quantity", "ip"}, func(prefix string) bool {
		return strings.HasPrefix(valueType, prefix)
	})
}

// misfit returns what a flag of this type expects, if value is not that.
func misfit(valueType, value string) (expected string) {
	var err error
	switch valueType {
	case "bool":
		_, err = strconv.ParseBool(value)
		expected = "true or false"
	case "int", "int32", "int64", "Level":
		_, err = strconv.ParseInt(value, 0, 64)
		expected = "a whole number"
	case "uint", "uint32", "uint64":
		_, err = strconv.ParseUint(value, 0, 64)
		expected = "a whole number that is not negative"
	case "float", "float32":
		_, err = strconv.ParseFloat(value, 64)
		expected = "a number"
	case "duration":
		_, err = time.ParseDuration(value)
		expected = "a duration with its unit, such as 30s or 1h"
	}
	if err == nil {
		return ""
	}
	return expected
}

var (
	portRange = regexp.MustCompile(`^\d+([-+]\d+)?$`)
	// listed has the items that a flag takes, where its help has them only in prose.
	listed = map[string][]string{
		"--authorization-mode": {"AlwaysAllow", "AlwaysDeny", "ABAC", "Node", "RBAC", "Webhook"},
		"--cloud-provider":     {"external"},
		"--logging-format":     {"text", "json"},
		"--tls-min-version":    {"VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"},
	}
)

// misfitItem is misfit for an item of the value of a Kubernetes flag that has a form of its own.
func misfitItem(flag, item string) (expected string) {
	_, notIP := netip.ParseAddr(item)
	switch {
	case listed[flag] != nil && !slices.Contains(listed[flag], item):
		return "only " + strings.Join(listed[flag], ", ")
	case flag == "--service-node-port-range" && !portRange.MatchString(item):
		return "a range such as 30000-32767"
	case (flag == "--node-ip" || flag == "--bind-address") && notIP != nil && !strings.Contains(item, "$"):
		return "an IP address"
	}
	return ""
}
