package config

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/renderer/renderer/pkg/internal/diag"
)

var errRequired = errors.New("required")

func dnsLabel(name string) error {
	switch {
	case name == "":
		return errRequired
	case len(validation.IsDNS1123Label(name)) > 0:
		return fmt.Errorf("%q is not a valid name: use at most 63 lower-case letters, digits and hyphens, with no hyphen at either end", name)
	}
	return nil
}

func dnsName(name string) error {
	labels := strings.Split(name, ".")
	valid := len(name) <= validation.DNS1123SubdomainMaxLength
	for _, label := range labels {
		valid = valid && dnsLabel(label) == nil
	}
	switch {
	case name == "":
		return errRequired
	case !valid:
		return fmt.Errorf("%q is not a valid DNS name: use lower-case letters, digits and hyphens, at most 63 between dots", name)
	case len(labels) > 1 && strings.Trim(labels[len(labels)-1], "0123456789") == "":
		return fmt.Errorf("%q is not a valid DNS name, which cannot end in a number", name)
	}
	return nil
}

// nodeName also holds a name to the limit of the kubernetes.io/hostname label.
func nodeName(name string) error {
	if len(name) > validation.DNS1123LabelMaxLength {
		return fmt.Errorf("%q has %d characters, but a node's name becomes a label value, which holds 63", name, len(name))
	}
	if name == "localhost" {
		return errors.New("every machine is localhost; give this one a name of its own")
	}
	return dnsName(name)
}

// parseHost returns an IP address or a DNS name in its canonical spelling.
func parseHost(text string) (string, error) {
	if ip, err := netip.ParseAddr(text); err == nil && ip.Zone() == "" {
		return ip.Unmap().String(), nil
	}
	if strings.Trim(text, "0123456789.") == "" || strings.Contains(text, ":") {
		return "", fmt.Errorf("%q is neither an IP address nor a DNS name", text)
	}
	name := strings.ToLower(strings.TrimSuffix(text, "."))
	return name, dnsName(name)
}

// checkNames keeps nodes and pools apart: each gets machines/<name>.ign.
func (c *Config) checkNames() {
	first := map[string]diag.Report{}
	claim := func(name string, r diag.Report) {
		folded := strings.ToLower(name)
		if other, taken := first[folded]; taken && name != "" && !r.Full() {
			r.At("name").Errorf("%s is also the name of %s on line %d; each node and pool needs its own", name, other.Path(), other.Position().Line)
			return
		}
		first[folded] = r
	}
	for _, node := range c.nodes() {
		claim(node.Name, node.Source)
	}
	for _, pool := range c.Pools {
		claim(pool.Name, pool.Source)
	}
}
