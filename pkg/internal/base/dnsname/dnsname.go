// Package dnsname checks host names, with errors that say which rule a name breaks.
package dnsname

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
)

var errRequired = errors.New("required")

// These are the rules of RFC 1123, in lower case.
const maxNameLength = 253

var validLabel = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)

// CheckLabel accepts a name without dots.
func CheckLabel(name string) error {
	switch {
	case name == "":
		return errRequired
	case !validLabel.MatchString(name):
		return fmt.Errorf("%q is not a valid name: use at most 63 lower-case letters, digits and hyphens, "+
			"with no hyphen at either end", name)
	}
	return nil
}

// Check accepts a name of one or more labels.
func Check(name string) error {
	labels := strings.Split(name, ".")
	valid := len(name) <= maxNameLength
	for _, label := range labels {
		valid = valid && CheckLabel(label) == nil
	}
	switch {
	case name == "":
		return errRequired
	case !valid:
		return fmt.Errorf("%q is not a valid DNS name: use lower-case letters, digits and hyphens, "+
			"at most 63 between dots", name)
	case len(labels) > 1 && strings.Trim(labels[len(labels)-1], "0123456789") == "":
		return fmt.Errorf("%q is not a valid DNS name, which cannot end in a number", name)
	}
	return nil
}

// ParseHost returns an IP address or a DNS name in its canonical spelling.
func ParseHost(text string) (string, error) {
	if ip, err := netip.ParseAddr(text); err == nil && ip.Zone() == "" {
		return ip.Unmap().String(), nil
	}
	if strings.Trim(text, "0123456789.") == "" || strings.Contains(text, ":") {
		return "", fmt.Errorf("%q is neither an IP address nor a DNS name", text)
	}
	name := strings.ToLower(strings.TrimSuffix(text, "."))
	return name, Check(name)
}
