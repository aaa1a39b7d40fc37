package overlay

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// schemaLock guards kustomize's OpenAPI schema and its limit on copies, which are global to the process.
var schemaLock sync.Mutex

// run builds the first count steps on the file of given objects. If probed is not nil, its probe comes last.
func (p *plan) run(given []byte, count int, probed *step) ([]result, error) {
	top := blank(types.KustomizationKind)
	top.Resources = []string{"/given"}
	if root := p.layers[0]; root.fixed.Kind == types.ComponentKind {
		top.Components = []string{".." + root.dir}
	} else {
		top.Resources = []string{".." + root.dir}
	}
	kustomizations := map[string]*types.Kustomization{"/top": &top}
	for _, l := range p.layers {
		kustomizations[l.dir] = new(l.fixed)
	}
	for _, s := range p.steps[:count] {
		if !s.failed {
			s.add(kustomizations[s.layer.dir])
		}
	}
	if probed != nil {
		probed.match.probe(kustomizations[probed.layer.dir])
	}
	files := maps.Clone(p.files)
	files["/given"] = given
	for dir, k := range kustomizations {
		text, err := json.Marshal(k)
		if err != nil {
			return nil, err
		}
		files[dir+"/kustomization.yaml"] = text
	}
	return kustomize(files, p.customSchema, p.usage.copyLimit())
}

// kustomize builds /top of the files, in memory. A panic of the library comes back as an error.
func kustomize(files map[string][]byte, customSchema bool, copyLimit int64) (results []result, err error) {
	memory := filesys.MakeFsInMemory()
	for name, text := range files {
		if err := memory.WriteFile(name, text); err != nil {
			return nil, err
		}
	}
	schemaLock.Lock()
	defer schemaLock.Unlock()
	jsonpatch.AccumulatedCopySizeLimit = copyLimit
	if customSchema { // otherwise keep the built-in one, which is slow to load
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
	}
	defer func() {
		if cause := recover(); cause != nil {
			openapi.ResetOpenAPI() // it may be half loaded
			results = nil
			err = fmt.Errorf("kustomize crashed on this: %s", causeOf(fmt.Sprint(cause)))
		}
	}()
	options := krusty.MakeDefaultOptions()
	// Paths were confined when the plan was read, and memory holds nothing else.
	options.LoadRestrictions = types.LoadRestrictionsNone
	built, err := krusty.MakeKustomizer(options).Run(memory, "/top")
	if err != nil {
		return nil, errors.New(causeOf(err.Error()))
	}
	for _, resource := range built.Resources() {
		r, err := readResult(resource.YNode())
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", resource.GetKind(), resource.GetName(), err)
		}
		results = append(results, r)
	}
	return results, nil
}

var (
	// wrapping is what kustomize adds at each level, all about paths that the user never wrote.
	wrapping = regexp.MustCompile(strings.Join([]string{
		`^.*(?:(?:of|from|for) path '/k\d+'|resources from '/[\w/]+'): `,
		`': (?:must build at directory|new root ).*`,
		` ?[\['"]*/files/\d+[\]'"]*`,
		` (?:&\S*)?\{.*\}(?::|$)`,
	}, "|"))
	// quoting is the end of an error of kustomize's from where it shows values, which may be a Secret's.
	quoting = regexp.MustCompile(
		"(?s)(?:\n|:? node contents| in object \\{| for value| with config| for the following|!!\\w+ `|map\\[).*")
)

// causeOf cuts an error of kustomize's down to its cause.
func causeOf(message string) string {
	for {
		_, quoted, nested := strings.Cut(message, "accumulateDirectory: ")
		inner, err := strconv.Unquote(quoted)
		if !nested || err != nil {
			break
		}
		message = inner
	}
	message = strings.Replace(message, "errors:\n ", "errors:", 1)
	message = quoting.ReplaceAllString(message, "")
	message = wrapping.ReplaceAllString(message, "")
	return strings.TrimRight(message, ": ")
}
