// Package tmpl runs the embedded templates. Go computes; they substitute, loop and branch.
package tmpl

import (
	"bytes"
	"fmt"
	"io/fs"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/renderer/renderer/manifests"
)

// allowed are the functions taken from sprig. Even its hermetic set has some that
// give other bytes on each run, such as genCA, randInt, shuffle and keys.
var allowed = []string{"b64enc", "first", "join", "min", "mustToRawJson", "quote", "trim"}

var functions = sync.OnceValue(func() template.FuncMap {
	all, chosen := sprig.TxtFuncMap(), template.FuncMap{}
	for _, name := range allowed {
		chosen[name] = all[name]
	}
	return chosen
})

var parsed sync.Map // template name to *template.Template

// Execute runs one template, such as etcd/pod.yaml. A missing key is an error.
func Execute[Data any](name string, data Data) ([]byte, error) {
	cached, _ := parsed.Load(name)
	t, ok := cached.(*template.Template)
	if !ok {
		text, err := manifests.FS.ReadFile(name)
		if err == nil {
			t, err = parse(name, string(text))
		}
		if err != nil {
			return nil, fmt.Errorf("built-in template: %w", err)
		}
		parsed.Store(name, t)
	}
	var out bytes.Buffer
	if err := t.Execute(&out, data); err != nil {
		return nil, fmt.Errorf("built-in template: %w", err)
	}
	return out.Bytes(), nil
}

func parse(name, text string) (*template.Template, error) {
	return template.New(name).Funcs(functions()).Option("missingkey=error").Parse(text)
}

// In returns the names of a component's templates, in order.
func In(component string) []string {
	names, _ := fs.Glob(manifests.FS, component+"/*.yaml") // fails only on a bad pattern
	return names
}
