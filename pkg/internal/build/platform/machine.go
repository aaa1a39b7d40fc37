package platform

import (
	"maps"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Node is a named node, or with no name any machine of a pool.
type Node struct {
	Name      string
	Addresses []netip.Addr
	Source    diag.Report
}

// Machine is a node or a pool with its settings layered.
type Machine struct {
	OS, Arch string
	Settings
	// Fetches is true if delivery.url is a bucket.
	Fetches bool
	// Pool is set for the machines that Cluster API creates.
	Pool Pool
	// Layers are this platform's block in each layer, the lowest first.
	Layers []diag.Report
}

// Pool is what a cloud's checks see of one, and of its cluster.
type Pool struct {
	Source diag.Report
	// Deployment is the name of its MachineDeployment, if it has no zones and so only one.
	Cluster, Deployment string
	IPv6                bool
}

// checkSpot judges a price, which a layer above may have made idle by turning spot off.
func (m Machine) checkSpot(spot bool, maxPrice string) {
	at := m.at("spotMaxPrice")
	price.checkIfSet(at, maxPrice)
	switch {
	case maxPrice == "":
	case strings.Trim(maxPrice, "0.") == "":
		at.Errorf("no machine is to be had for nothing; leave this out to pay up to the usual price")
	case !spot && !m.at("spot").Written():
		at.Warnf("nothing reads this until spot is true")
	}
}

// at returns the layer that has the last word on a key, or else the machine's own.
func (m Machine) at(keys ...string) diag.Report {
	for _, layer := range slices.Backward(m.Layers) {
		if r := layer.At(keys...); r.Written() || r.Rejected() {
			return r
		}
	}
	return m.Layers[len(m.Layers)-1].At(keys...)
}

// With returns s with top laid over it. Blocks merge by field and maps by key. Only an
// absent value inherits, so a field for which zero means something is a pointer.
func (s Settings) With(top Settings) Settings {
	lay(reflect.ValueOf(&s).Elem(), reflect.ValueOf(top))
	return s
}

func lay(base, top reflect.Value) {
	switch below, isTags := base.Interface().(Tags); {
	case top.IsZero():
	case isTags:
		base.Set(reflect.ValueOf(below.with(top.Interface().(Tags))))
	case top.Kind() == reflect.Struct:
		for i := range top.NumField() {
			lay(base.Field(i), top.Field(i))
		}
	default:
		base.Set(top)
	}
}

// unlessZero lets a template, to which any pointer is true, test a setting.
func unlessZero[T comparable](value *T) *T {
	var zero T
	if value == nil || *value == zero {
		return nil
	}
	return value
}

// form is what an identifier looks like.
type form struct {
	pattern func() *regexp.Regexp
	example string
}

func newForm(pattern, example string) form {
	return form{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") }), example}
}

func (f form) check(r diag.Report, value string) {
	if value == "" {
		r.Errorf("required, such as %s", f.example)
	} else if !f.pattern().MatchString(value) {
		r.Errorf("got %q, expected one such as %s", value, f.example)
	}
}

func (f form) checkIfSet(r diag.Report, value string) {
	if value != "" {
		f.check(r, value)
	}
}

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }

func hasPrefixFold(text, prefix string) bool { return strings.HasPrefix(strings.ToLower(text), prefix) }
