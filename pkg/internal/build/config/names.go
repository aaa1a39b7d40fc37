package config

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/dnsname"
)

var errRequired = errors.New("required")

// checkNodeName also applies the length limit of the kubernetes.io/hostname label.
func checkNodeName(name string) error {
	if len(name) > validation.DNS1123LabelMaxLength {
		return fmt.Errorf("%q has %d characters, but a node's name becomes a label value, which holds 63",
			name, len(name))
	}
	if name == "localhost" {
		return errors.New("every machine is localhost; give this one a name of its own")
	}
	return dnsname.Check(name)
}

// checkNames requires a different name for each node and pool, since each gets machines/<name>.ign.
func (c *Config) checkNames() {
	first := map[string]diag.Report{}
	claim := func(name string, r diag.Report) {
		folded := strings.ToLower(name)
		other, taken := first[folded]
		repeated := taken && name != ""
		if repeated && !r.Full() {
			r.At("name").Errorf("%s is also the name of %s on %s; each node and pool needs its own",
				name, other.Path(), other.Position().LineFrom(r.At("name").Position()))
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
