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
	all := sprig.TxtFuncMap()
	chosen := template.FuncMap{}
	for _, name := range allowed {
		chosen[name] = all[name]
	}
	return chosen
})

// parsed has each *template.Template by name, since most run once for every machine.
var parsed sync.Map

// Execute runs one template, such as etcd/pod.yaml. A missing key is an error.
func Execute[Data any](name string, data Data) ([]byte, error) {
	t, err := load(name)
	if err != nil {
		return nil, fmt.Errorf("built-in template: %w", err)
	}
	var out bytes.Buffer
	if err := t.Execute(&out, data); err != nil {
		return nil, fmt.Errorf("built-in template: %w", err)
	}
	return out.Bytes(), nil
}

func load(name string) (*template.Template, error) {
	cached, _ := parsed.Load(name)
	if t, ok := cached.(*template.Template); ok {
		return t, nil
	}
	text, err := manifests.FS.ReadFile(name)
	if err != nil {
		return nil, err
	}
	t, err := parse(name, string(text))
	if err != nil {
		return nil, err
	}
	parsed.Store(name, t)
	return t, nil
}

func parse(name, text string) (*template.Template, error) {
	return template.New(name).Funcs(functions()).Option("missingkey=error").Parse(text)
}

// namesIn returns the names of the YAML templates in a directory, in order.
func namesIn(dir string) []string {
	names, _ := fs.Glob(manifests.FS, dir+"/*.yaml") // fails only on a bad pattern
	return names
}
