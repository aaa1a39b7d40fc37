package overlay

import (
	"bytes"
	"cmp"
	"index/suffixarray"
	"maps"
	"regexp"
	"slices"
)

// kustomize's time grows with the square of the number of objects, so it gets a large plan in batches.
//
// One object affects another only through its name: as the target of a reference, or as a duplicate. So a batch also
// has, for company, each object whose name is anywhere in its text, or in a kustomization, a patch or a generator's
// file. A step that breaks this rule sets plan.isIndivisible.
const (
	defaultBatchSize = 125
	// A plan that fills no more batches than this is quick enough as it is.
	fewBatches = 4
)

// batch is some of the sources, by their numbers.
type batch struct {
	// own are those whose results count.
	own map[int]bool
	// all has those and their company.
	all map[int]bool
}

// plainName matches a name that YAML and JSON spell as it is.
var plainName = regexp.MustCompile(`^[\w.:-]+$`)

func (p *plan) isLarge(objects int) bool { return objects > fewBatches*p.batchSize }

// divide returns nil if the sources are best built at once. Every batch will get the common files.
func (p *plan) divide(numbers []int, common map[string][]byte) []batch {
	if !p.isLarge(len(numbers)) || p.isIndivisible {
		return nil
	}
	byName := map[string][]int{}
	var everywhere []int
	for _, n := range numbers {
		id := p.sources[n].ID()
		byName[id.Name] = append(byName[id.Name], n)
		mayBeRenamed := id.Kind == "Namespace" // by a kustomization's namespace
		if mayBeRenamed || !plainName.MatchString(id.Name) {
			everywhere = append(everywhere, n)
		}
	}
	everywhere = append(everywhere, namedIn(slices.Collect(maps.Values(common)), byName)...)
	// A replacement may copy a name out of those into any batch.
	everywhere = append(everywhere, namedIn(p.textsOf(everywhere), byName)...)
	var batches []batch
	work := 0
	for own := range slices.Chunk(numbers, p.batchSize) {
		all := setOf(slices.Concat(own, everywhere, namedIn(p.textsOf(own), byName)))
		batches = append(batches, batch{own: setOf(own), all: all})
		work += len(all) * len(all)
	}
	if work >= len(numbers)*len(numbers) {
		return nil
	}
	return batches
}

// namedIn also finds a name within a word, since a reference may spell it with a base's prefix or suffix.
func namedIn(texts [][]byte, byName map[string][]int) []int {
	index := suffixarray.New(bytes.Join(texts, nil))
	var found []int
	for name, namesakes := range byName {
		if len(index.Lookup([]byte(name), 1)) > 0 {
			found = append(found, namesakes...)
		}
	}
	return found
}

func setOf(numbers []int) map[int]bool {
	set := make(map[int]bool, len(numbers))
	for _, n := range numbers {
		set[n] = true
	}
	return set
}

// join returns the results of the batches in the order of a single build. It returns false if only such a build
// can tell the outcome.
func (p *plan) join(batches []batch, built [][]result) ([]result, bool) {
	var joined []result
	for i, results := range built {
		seen := map[int]bool{}
		for _, r := range results {
			isGenerated := r.source < 0
			if !isGenerated && seen[r.source] { // one of the two has a copy of the other's mark
				return nil, false
			}
			seen[r.source] = true
			if isGenerated && p.generatorOf(r) == nil { // it has lost its mark, and so its batch
				return nil, false
			}
			if batches[i].own[r.source] || isGenerated && i == 0 {
				joined = append(joined, r)
			}
		}
	}
	slices.SortStableFunc(joined, func(a, b result) int { return cmp.Compare(p.rank(a), p.rank(b)) })
	return joined, !p.hasNewNamesakes(joined)
}

// rank puts a generated object after the sources that were read before its generator.
func (p *plan) rank(r result) int {
	if r.source < 0 {
		return 2 * p.generatorOf(r).sourcesBefore
	}
	return 2*r.source + 1
}

// generatorOf returns the first generator that has marked a result, or nil.
func (p *plan) generatorOf(r result) *step {
	for _, s := range p.steps {
		if r.marks[stepMark(s.number)] == generatedMark {
			return s
		}
	}
	return nil
}

// hasNewNamesakes reports whether a prefix or a suffix has given one name to objects that no batch had together.
func (p *plan) hasNewNamesakes(results []result) bool {
	type kindAndName struct{ kind, name string }
	formerNames := map[kindAndName]string{}
	for _, r := range results {
		before, known := p.before(r)
		if !known {
			continue
		}
		key := kindAndName{r.ID().Kind, r.ID().Name}
		if former, isTaken := formerNames[key]; isTaken && former != before.ID().Name {
			return true
		}
		formerNames[key] = before.ID().Name
	}
	return false
}
