package golden

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// These directories hold nothing but what store returns.
const (
	filesDir = "files"
	diffsDir = "diffs"
)

// output is the review output of one config.
type output struct {
	Name  string
	Files map[string]string
}

// part is the files of one machine of an output, or all of the output's files that are not a machine's.
type part struct {
	dir   string            // such as metal/machines/worker-1, or metal
	files map[string]string // by their path below dir
}

func (p part) isMachine() bool { return strings.Contains(p.dir, "/") }

// parts splits an output. The part that is no machine comes first.
func (o output) parts() []part {
	byDir := map[string]map[string]string{}
	for name, text := range o.Files {
		dir := o.Name
		if steps := strings.SplitN(name, "/", 3); len(steps) == 3 && steps[0] == "machines" {
			dir = path.Join(o.Name, "machines", steps[1])
			name = steps[2]
		}
		if byDir[dir] == nil {
			byDir[dir] = map[string]string{}
		}
		byDir[dir][name] = text
	}
	var parts []part
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		parts = append(parts, part{dir: dir, files: byDir[dir]})
	}
	return parts
}

// storer turns outputs into the form that README.md describes. It describes a part or a file only
// by earlier ones, and of two that are equally near it takes the earlier, so the result is stable.
type storer struct {
	stored  map[string]string // by path below golden/
	parts   []part
	texts   map[string]string // each distinct text so far, by the path of the first file that has it
	pathsOf map[string]string // the reverse of texts
	paths   []string          // the keys of texts, in order
}

// store returns the files to store for the outputs, by their path below golden/.
func store(outputs []output) map[string]string {
	s := storer{stored: map[string]string{}, texts: map[string]string{}, pathsOf: map[string]string{}}
	for _, o := range outputs {
		var sections []string
		for _, p := range o.parts() {
			sections = append(sections, s.addPart(p))
		}
		s.stored[diffPath(o.Name)] = strings.Join(sections, "\n")
	}
	return s.stored
}

func diffPath(output string) string { return path.Join(diffsDir, output+".diff") }

// addPart returns the section of a diff that describes a part.
func (s *storer) addPart(p part) string {
	base := s.nearestPart(p)
	var section strings.Builder
	if base.dir == "" {
		fmt.Fprintf(&section, "== %s\n", p.dir)
	} else {
		fmt.Fprintf(&section, "== %s from %s\n", p.dir, base.dir)
	}
	for _, name := range allNames(base.files, p.files) {
		before, inBase := base.files[name]
		text, inPart := p.files[name]
		if !inPart {
			fmt.Fprintf(&section, "removed %s\n", name)
		} else if !inBase || text != before {
			section.WriteString(s.addFile(p, base, name))
		}
	}
	s.parts = append(s.parts, p)
	return section.String()
}

// addFile returns the entry for a file of a part that its base lacks, or has with other contents.
func (s *storer) addFile(p, base part, name string) string {
	text := p.files[name]
	if same, isKnown := s.pathsOf[text]; isKnown {
		return fmt.Sprintf("copied %s from %s\n", name, same)
	}
	fullPath := path.Join(p.dir, name)
	var entry string
	if before, inBase := base.files[name]; inBase {
		entry = fmt.Sprintf("changed %s\n%s", name, hunks(before, text))
	} else if similar, found := s.nearestFile(name, text); found {
		entry = fmt.Sprintf("changed %s from %s\n%s", name, similar, hunks(s.texts[similar], text))
	} else {
		entry = fmt.Sprintf("new %s\n", name)
		s.stored[path.Join(filesDir, fullPath)] = text
	}
	s.texts[fullPath] = text
	s.pathsOf[text] = fullPath
	s.paths = append(s.paths, fullPath)
	return entry
}

// nearestPart returns the earlier part of the same kind that differs least, or an empty part if there is none.
func (s *storer) nearestPart(p part) part {
	var nearest part
	var least int
	for _, other := range s.parts {
		if other.isMachine() != p.isMachine() {
			continue
		}
		if distance := partDistance(other, p); nearest.dir == "" || distance < least {
			nearest = other
			least = distance
		}
	}
	return nearest
}

// partDistance is roughly the number of lines in the diff of two parts.
func partDistance(base, p part) int {
	distance := 0
	for _, name := range allNames(base.files, p.files) {
		before, inBase := base.files[name]
		text, inPart := p.files[name]
		if !inBase || !inPart {
			distance++
		} else if text != before {
			distance += 1 + lineDistance(before, text)
		}
	}
	return distance
}

// nearestFile returns the earlier file of the same family that differs least, if the diff is shorter than the text.
func (s *storer) nearestFile(name, text string) (nearest string, found bool) {
	least := strings.Count(text, "\n")
	for _, other := range s.paths {
		if family(other) != family(name) {
			continue
		}
		if distance := lineDistance(s.texts[other], text); distance < least {
			nearest = other
			least = distance
		}
	}
	return nearest, nearest != ""
}

// family is the same for files that are likely to come from one template. In pools/ and pointers/
// it goes by the extension, since a file there is named after a pool or a machine. Elsewhere it is
// the file's own name, less the id of a join token.
func family(name string) string {
	dir := path.Base(path.Dir(name))
	if dir == "pools" || dir == "pointers" {
		return dir + "/*" + path.Ext(name)
	}
	prefix, _, _ := strings.Cut(path.Base(name), "bootstrap-token-")
	return prefix
}

// lineDistance counts the lines that only one of two texts has.
func lineDistance(a, b string) int {
	surplus := map[string]int{}
	for line := range strings.Lines(a) {
		surplus[line]++
	}
	for line := range strings.Lines(b) {
		surplus[line]--
	}
	distance := 0
	for _, count := range surplus {
		distance += max(count, -count)
	}
	return distance
}
