package diff

import (
	"path"
	"slices"
	"strings"
	"unique"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// machineChange is how one node config differs.
type machineChange struct {
	// files differ on a machine that both outputs have.
	files []*fileChange
	// comesOrGoes is true if only one output has the machine. whole then shows it.
	comesOrGoes bool
	whole       []*fileChange
}

func (c *comparison) observeMachine(name string, before, after change.NodeConfig) error {
	m, err := c.compareMachine(name, before, after)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.machines[name] = m
	return err
}

func (c *comparison) compareMachine(name string, before, after change.NodeConfig) (machineChange, error) {
	var m machineChange
	var err error
	dir := machineDir(name)
	was := c.plainFiles(name, before)
	is := c.plainFiles(name, after)
	if len(was) == 0 { // any file that it has was edited by hand, so there is no telling what that holds
		for _, file := range before.Files.Paths() {
			m.files = append(m.files, removal(file))
		}
	}
	m.comesOrGoes = len(was) == 0 || len(is) == 0
	switch {
	case len(is) == 0:
		m.whole = []*fileChange{{from: dir + "/", gist: unique.Make("removed machine")}}
	case len(was) == 0:
		m.whole, err = c.newMachine(name, is)
	default:
		m.files, err = c.changedMachine(dir, was, is)
	}
	return m, err
}

func (c *comparison) changedMachine(dir string, was, is asset.Set) ([]*fileChange, error) {
	var changes []*fileChange
	for _, inner := range changedPaths(was, is) {
		name := dir + "/" + inner
		file, err := c.compareFile(name, fileIn(was, inner), name, fileIn(is, inner))
		if err != nil {
			return nil, err
		}
		file.isCopyOfInput = isCopyOfInput(inner, was, is)
		changes = append(changes, file)
	}
	return changes, nil
}

// plainFiles returns a node config as a review has it, by the paths within the machine's directory.
func (c *comparison) plainFiles(name string, config change.NodeConfig) asset.Set {
	if c.review {
		return config.Files.Below(machineDir(name))
	}
	if config.Model == nil {
		return nil
	}
	var secretParts []string
	for _, file := range config.Files {
		secretParts = append(secretParts, file.SecretParts...)
	}
	files := config.Model.Review()
	for inner, file := range files {
		file.Secret = slices.Contains(secretParts, strings.TrimPrefix(inner, machine.ReviewFiles))
		files[inner] = file
	}
	return files
}

// isCopyOfInput is also true of an index in which only such copies come or go.
func isCopyOfInput(inner string, was, is asset.Set) bool {
	if inner != machine.ReviewIndex {
		return change.IsCopyOfInput(strings.TrimPrefix(inner, machine.ReviewFiles))
	}
	otherLines := func(files asset.Set) []string {
		return slices.DeleteFunc(strings.Split(string(files[inner].Data), "\n"), func(line string) bool {
			_, file, _ := strings.Cut(line, " /")
			return change.IsCopyOfInput("/" + file)
		})
	}
	return slices.Equal(otherLines(was), otherLines(is))
}

func machineDir(name string) string { return path.Join(asset.Machines, name) }

// machineOf splits a path of a review into a machine's name and the path within its directory.
func machineOf(name string) (owner, inner string, ok bool) {
	rest, ok := strings.CutPrefix(name, asset.Machines+"/")
	owner, inner, nested := strings.Cut(rest, "/")
	return owner, inner, ok && nested
}
