package overlay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/renderer/renderer/pkg/internal/base/parallel"
)

// run builds the first count steps, on those of the given objects that have these numbers.
// If probed is not nil, its probe comes last.
func (p *plan) run(given []int, count int, probed *step) ([]result, error) {
	kustomizations, top := p.kustomizations(count, probed)
	common := maps.Clone(p.files)
	for dir, k := range kustomizations {
		text, err := json.Marshal(k)
		if err != nil {
			return nil, err
		}
		common[dir+"/kustomization.yaml"] = text
	}
	resources := maps.Clone(p.resources)
	resources[givenFile] = given
	build := func(included map[int]bool) ([]result, error) {
		files := maps.Clone(common)
		for name, numbers := range resources {
			numbers = slices.DeleteFunc(slices.Clone(numbers), func(n int) bool { return !included[n] })
			files[name] = bytes.Join(p.textsOf(numbers), nil)
		}
		return kustomize(files, top)
	}
	numbers := slices.Concat(slices.Collect(maps.Values(resources))...)
	slices.Sort(numbers)
	batches := p.divide(numbers, common)

	unlock := p.lockGlobals()
	defer unlock()
	if len(batches) > 0 {
		built, err := parallel.Map(batches, func(b batch) ([]result, error) { return build(b.all) })
		if err != nil {
			return nil, err
		}
		if results, isSound := p.join(batches, built); isSound {
			return results, nil
		}
	}
	return build(setOf(numbers))
}

const givenFile = "/given"

// kustomizations returns what kustomize is to find in each directory, and the directory to build.
func (p *plan) kustomizations(count int, probed *step) (byDir map[string]*types.Kustomization, top string) {
	byDir = map[string]*types.Kustomization{}
	for _, l := range p.layers {
		byDir[l.dir] = new(l.fixed)
	}
	for _, s := range p.steps[:count] {
		if !s.failed {
			s.add(byDir[s.layer.dir])
		}
	}
	if probed != nil {
		probed.match.probe(byDir[probed.layer.dir])
	}
	root := p.layers[0]
	if root.fixed.Kind != types.ComponentKind {
		return byDir, root.dir
	}
	holder := blank(types.KustomizationKind)
	holder.Resources = []string{givenFile}
	holder.Components = []string{".." + root.dir}
	byDir["/top"] = &holder
	return byDir, "/top"
}

// kustomize builds one directory of the files, in memory. A panic of the library comes back as an error.
func kustomize(files map[string][]byte, dir string) (results []result, err error) {
	memory := filesys.MakeFsInMemory()
	for name, text := range files {
		if err := memory.WriteFile(name, text); err != nil {
			return nil, err
		}
	}
	defer func() {
		if cause := recover(); cause != nil {
			results = nil
			err = fmt.Errorf("kustomize crashed on this: %s", causeOf(fmt.Sprint(cause)))
		}
	}()
	options := krusty.MakeDefaultOptions()
	// Paths were confined when the plan was read, and memory holds nothing else.
	options.LoadRestrictions = types.LoadRestrictionsNone
	built, err := krusty.MakeKustomizer(options).Run(memory, dir)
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
