package release

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// valuePrefixes start pflag's names of the types that need a value.
var valuePrefixes = []string{"string", "int", "uint", "float", "duration", "Level", "map", "colon", "quantity", "ip"}

// needsValue reports whether a flag of this type is known to need a value. A type that is not pflag's
// is a word from the flag's description, and tells nothing.
func needsValue(valueType string) bool {
	return slices.ContainsFunc(valuePrefixes, func(prefix string) bool { return strings.HasPrefix(valueType, prefix) })
}

// checkType returns what a flag of this type expects, or "" if the value is of the type.
func checkType(valueType, value string) (expected string) {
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

// AuthorizationModes are the API server's kinds of authorizer.
var AuthorizationModes = []string{"AlwaysAllow", "AlwaysDeny", "ABAC", "Node", "RBAC", "Webhook"}

var (
	portRange = regexp.MustCompile(`^\d+([-+]\d+)?$`)
	// choices has the items that a flag takes, where its help has them only in prose.
	choices = map[string][]string{
		"--authorization-mode": AuthorizationModes,
		"--cloud-provider":     {"external"},
	}
)

// checkItem returns what a Kubernetes flag with a format of its own expects, or "" if an item of its
// comma-separated value has that format.
func checkItem(flag, item string) (expected string) {
	takesIP := flag == "--node-ip" || flag == "--bind-address"
	_, err := netip.ParseAddr(item)
	mayBeIP := err == nil || strings.Contains(item, "$") // a variable is expanded on the node
	switch {
	case choices[flag] != nil && !slices.Contains(choices[flag], item):
		return "only " + strings.Join(choices[flag], ", ")
	case flag == "--service-node-port-range" && !portRange.MatchString(item):
		return "a range such as 30000-32767"
	case takesIP && !mayBeIP:
		return "an IP address"
	}
	return ""
}

// listType is that of a flag whose value is read as CSV.
const listType = "strings"

// itemsOf splits a flag's value at its commas, as the program would.
func itemsOf(valueType string, flag cmdline.Flag) []string {
	if valueType == listType {
		return flag.Items()
	}
	return strings.FieldsFunc(flag.Value(), func(r rune) bool { return r == ',' })
}

// hasShellQuotes reports whether a value is in quotes that the program would keep, and could not mean.
func hasShellQuotes(valueType string, flag cmdline.Flag) bool {
	name := flag.Name()
	isFreeText := name == "provider-id" || strings.HasPrefix(name, "oidc-") && strings.HasSuffix(name, "-prefix")
	if !flag.IsQuoted() || isFreeText {
		return false
	}
	// Two types take double quotes off themselves. What was in them is then one item, commas and all.
	unquotes := strings.HasPrefix(flag.Value(), `"`) && (valueType == listType || valueType == "stringToString")
	mayHoldComma := name == "cors-allowed-origins" || valueType != listType
	isOneItem := mayHoldComma || !strings.Contains(flag.Value(), ",")
	return !unquotes || !isOneItem
}
