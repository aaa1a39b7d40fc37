package overlay

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// kustomization is one of the user's, while it is read into a plan.
type kustomization struct {
	*plan
	layer   *layer
	written types.Kustomization
	report  diag.Report
	dir     string
	above   []string // the directories that led here, and this one
}

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

func (p *plan) readRoot(dir, kind string) error {
	if err := p.read(p.newLayer(kind), []string{dir}); err != nil {
		return p.input.diagnose(dir, err)
	}
	return p.err()
}

// read adds the steps of the kustomization in the last of dirs. It returns only
// what keeps it from reading that file, and records the rest.
func (p *plan) read(l *layer, dirs []string) error {
	dir := dirs[len(dirs)-1]
	name, err := p.findKustomization(dir, l.fixed.Kind)
	if err != nil {
		return err
	}
	text, err := p.readFile(name)
	if err != nil {
		return err
	}
	at := p.input.position(name)
	documents, diagnostics := object.Documents(at.File, text)
	if len(diagnostics) > 0 {
		return diagnostics
	}
	if len(documents) != 1 {
		return at.Errorf("expected one YAML document, found %d", len(documents))
	}
	if len(dirs) == 1 {
		p.root = at
	}
	report := p.newReport(name, text, documents[0].Node)
	k := &kustomization{plan: p, layer: l, report: report, dir: dir, above: dirs}
	decode(k.report, documents[0].Value, &k.written)
	k.checkKind()
	k.refuseUnsupported()
	// From here on the order is kustomize's own.
	k.readResources()
	k.readConfiguration()
	k.readGenerators()
	k.readComponents()
	k.readPatches()
	k.readMetadata()
	k.readReplicas()
	k.readImages()
	k.readReplacements()
	k.readTransformers()
	return nil
}

func (p *plan) findKustomization(dir, kind string) (string, error) {
	names, err := p.input.list(dir)
	if err != nil {
		return "", err
	}
	found := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isKustomization(name) })
	switch len(found) {
	case 1:
		return path.Join(dir, found[0]), nil
	case 0:
		remedy := "add one that starts with " + header(kind)
		if near, ok := diag.Nearest("kustomization.yaml", names); ok {
			remedy = "rename " + near
		}
		return "", badPath(fmt.Sprintf("%s has no kustomization.yaml; %s", p.input.show(dir), remedy))
	}
	return "", badPath(fmt.Sprintf("%s has both %s; keep one", p.input.show(dir), strings.Join(found, " and ")))
}

func apiVersionOf(kind string) string {
	if kind == types.ComponentKind {
		return types.ComponentVersion
	}
	return types.KustomizationVersion
}

func header(kind string) string {
	return fmt.Sprintf(`"apiVersion: %s" and "kind: %s"`, apiVersionOf(kind), kind)
}

func (k *kustomization) checkKind() {
	want := k.layer.fixed.Kind
	at := k.report.At("kind")
	switch {
	case want == types.ComponentKind && k.written.Kind != want:
		at.Errorf("an overlay, or a directory under components, must be a Component; write %s", header(want))
	case k.written.Kind != "" && k.written.Kind != want:
		at.Errorf("an add-on, or a directory under resources, must be a Kustomization; "+
			"write %s, or list a Component under components or overlays", header(want))
	case k.written.APIVersion != "" && k.written.APIVersion != apiVersionOf(want):
		k.report.At("apiVersion").Errorf("expected %s for a %s", apiVersionOf(want), want)
	}
}

// decode fills what it can, so that a misspelt key does not hide the other errors.
func decode[T any](r diag.Report, value any, into *T) {
	fits := true
	object.Fit(value, reflect.TypeFor[T](), func(path object.Path, problem string) {
		fits = false
		path.In(r).Reject(errors.New(problem))
	})
	text, err := json.Marshal(value)
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(text, into)
	}
	if fits {
		r.Add(err)
	}
}

func (k *kustomization) step(at diag.Report, add func(*types.Kustomization)) *step {
	return k.newStep(k.layer, at, add)
}

// file reads a file that this kustomization names at a field.
func (k *kustomization) file(at diag.Report, written string) (name string, text []byte, ok bool) {
	name, err := k.input.resolve(k.dir, written)
	if err == nil && !k.mayRead(name) {
		err = k.input.whyUnreachable(name, written)
	}
	if err == nil {
		text, err = k.readFile(name)
	}
	return name, text, k.ok(at, err)
}

// entry is one document of a file or of a field's text, and where to report on it.
type entry struct {
	value any
	at    diag.Report
	// node is nil if the document's lines are not the file's. If they are, lineOffset lines come before its text.
	node       *yaml.Node
	lineOffset int
}

// asChange describes the patch in the entry, for errors about the fields that it sets.
func (e entry) asChange() object.Change {
	return object.Change{Patch: object.Document{Value: e.value, Node: e.node}, LineOffset: e.lineOffset}
}

func (k *kustomization) entriesInFile(at diag.Report, written string) []entry {
	name, text, ok := k.file(at, written)
	if !ok {
		return nil
	}
	documents, diagnostics := object.Documents(k.input.show(name), text)
	k.diagnostics = append(k.diagnostics, diagnostics...)
	if len(documents)+len(diagnostics) == 0 {
		at.Errorf("%s is empty", k.input.show(name))
	}
	entries := make([]entry, len(documents))
	for i, d := range documents {
		// Without excerpts, since a patch need not say that its target is a Secret.
		entries[i] = entry{value: d.Value, at: k.newReport(name, nil, d.Node), node: d.Node}
	}
	return entries
}

// entriesInText reads the text of a field, which is written at a node.
func entriesInText(at diag.Report, written *yaml.Node, text string) []entry {
	documents, diagnostics := object.Documents("", []byte(text))
	for _, d := range diagnostics {
		at.Errorf("line %d of the text: %s", d.Line, d.Message)
	}
	if len(documents)+len(diagnostics) == 0 {
		at.Errorf("is empty")
	}
	entries := make([]entry, len(documents))
	for i, d := range documents {
		entries[i] = entry{value: d.Value, at: at}
		if written != nil && written.Style == yaml.LiteralStyle {
			entries[i].node = d.Node
			entries[i].lineOffset = written.Line
		}
	}
	return entries
}

// entriesInEither serves the fields whose items may be a path or YAML.
func (k *kustomization) entriesInEither(at diag.Report, item string) []entry {
	isYAML := strings.Contains(item, "\n") || strings.Contains(item, ": ") || strings.HasPrefix(item, "{")
	if isYAML {
		return entriesInText(at, at.Node(), item)
	}
	return k.entriesInFile(at, item)
}
