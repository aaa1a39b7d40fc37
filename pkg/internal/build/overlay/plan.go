package overlay

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/textfile"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// plan is a kustomization and those below it, checked and with every file read. It collects
// diagnostics and goes on, so that one run reports them all; err returns them. It serves one build.
type plan struct {
	input  *Dir
	root   diag.Position // the top kustomization file
	layers []*layer      // the top one first
	steps  []*step
	files  map[string][]byte // what kustomize may read, by a path of ours

	// sources are the objects that go in. sources[:given] came from the caller, and the rest from files.
	sources []object.Object
	given   int
	// texts has the sources as kustomize reads them, and resources says which go in which of the files.
	texts     map[int][]byte
	resources map[string][]int

	customSchema  bool
	hasMergePatch bool
	usage         usage

	// isIndivisible is true if a step may tie together objects that do not name each other.
	isIndivisible bool
	// batchSize is smaller in tests.
	batchSize int

	reports     []diag.Report
	diagnostics diag.Diagnostics
	failure     error // the first I/O error
}

// layer is one kustomization as kustomize will see it, less its steps.
type layer struct {
	dir      string
	fixed    types.Kustomization
	isolated bool // under resources at some level, so it does not see the given objects
	// firstSource is where those of the sources start that its steps can see.
	firstSource int
}

// step is one entry of a kustomization.
type step struct {
	number int
	layer  *layer
	at     diag.Report
	add    func(*types.Kustomization)
	failed bool // and so left out of further builds
	// sourcesBefore is how many sources had been read when the step was.
	sourcesBefore int

	// selects is set if the step can change only objects for which it is true.
	selects func(object.Object) bool
	// touched recognises the work of a step that leaves no mark.
	touched func(before, after object.Object) bool
	// match is set if it is an error for the step to match nothing.
	match *match

	// change has the patch, if the step is one.
	change object.Change

	copies []fieldCopy
	// isReplacement is true of a step that is nothing but its one copy.
	isReplacement bool
}

// match tells whether a step found something to change.
type match struct {
	// probe replaces the step, and writes probeMark wherever the step would act.
	// It is nil if kustomize itself fails when nothing matches.
	probe func(*types.Kustomization)
	// listed is where the target is written, if the step itself may be in another file.
	listed *diag.Report
	// miss returns the message, given the objects that were there to match.
	miss func(present []object.Object) string
	// explain may reword an error of kustomize's, given the objects that matched.
	explain func(message string, matched []object.Object) string
}

func newPlan(dir *Dir, given []object.Object) *plan {
	return &plan{
		input:     dir,
		files:     map[string][]byte{},
		sources:   slices.Clip(given), // so that an append leaves the caller's slice alone
		given:     len(given),
		texts:     map[int][]byte{},
		resources: map[string][]int{},
		usage:     usage{seen: map[string]bool{}},
		batchSize: defaultBatchSize,
	}
}

func (p *plan) newLayer(kind string) *layer {
	l := &layer{dir: fmt.Sprintf("/k%d", len(p.layers)), fixed: blank(kind)}
	p.layers = append(p.layers, l)
	return l
}

func blank(kind string) types.Kustomization {
	// The name is there because kustomize refuses a kustomization with nothing in it.
	return types.Kustomization{TypeMeta: types.TypeMeta{Kind: kind}, MetaData: &types.ObjectMeta{Name: "render"}}
}

func (p *plan) newStep(l *layer, at diag.Report, add func(*types.Kustomization)) *step {
	s := &step{number: len(p.steps), layer: l, at: at, add: add, sourcesBefore: len(p.sources)}
	p.steps = append(p.steps, s)
	return s
}

// store makes a file readable to kustomize, and returns the name to give it.
func (p *plan) store(text []byte) string {
	name := fmt.Sprintf("/files/%d", len(p.files))
	p.files[name] = text
	p.usage.loaded += len(text)
	return name
}

func (p *plan) newReport(name string, text []byte, root *yaml.Node) diag.Report {
	text = textfile.Decode(text)
	if bytes.Contains(bytes.ToLower(text), []byte("secret")) {
		text = nil // no excerpts: a line may be a generator's literal or a Secret's patch
	}
	r := diag.NewReport(p.input.show(name), text, root)
	p.reports = append(p.reports, r)
	return r
}

// ok reports whether err is nil. If not, it records it: diagnostics as they are, a bad path at
// the field that names it, and anything else as an I/O error.
func (p *plan) ok(at diag.Report, err error) bool {
	if diagnostics, isDiagnostic := diag.As(err); isDiagnostic {
		p.diagnostics = append(p.diagnostics, diagnostics...)
	} else if errors.Is(err, errRepeated) {
		p.reportOverload(at)
	} else if _, isBad := errors.AsType[badPath](err); isBad {
		at.Add(err)
	} else {
		p.failure = cmp.Or(p.failure, err)
	}
	return err == nil
}

// err returns all that was recorded. An I/O error comes first, since it may have caused the diagnostics.
func (p *plan) err() error {
	if p.failure != nil {
		return p.failure
	}
	var diagnostics diag.Diagnostics
	for _, r := range p.reports {
		diagnostics = append(diagnostics, r.Diagnostics()...)
	}
	return append(diagnostics, p.diagnostics...).Err()
}
