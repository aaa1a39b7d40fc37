package install

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

// planBinary adds the step that replaces the node's renderer with this program, unless that stays.
//
// The node's binary is named after its version, and extractUnit copies it out of the image only if it is
// missing. So that unit takes care of a new version, but never of another build of the same version, nor of
// a file that no longer runs.
func (in Installer) planBinary(p *plan, m *machine.Machine) error {
	name := binaryPath(m)
	if path.Base(name) != "render-"+in.Build.Version {
		return nil
	}
	current, err := in.Host.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	same, err := in.Build.Matches(current)
	if err != nil {
		return fmt.Errorf("comparing %s with this program: %w", name, err)
	}
	info, err := in.Host.Lstat(name)
	if err != nil {
		return err
	}
	if same && info.Mode()&0o100 != 0 {
		return nil
	}
	own, err := in.Build.Executable()
	if err != nil {
		return fmt.Errorf("reading this program, to replace %s: %w", name, err)
	}
	arch := cmp.Or(archOf(current), in.hostArch()) // if it is damaged, the host's shell has to tell what runs there
	if arch == "" || arch != archOf(own) {
		in.Log("leaving %s as it is: it is another build, but this one is not for its OS and architecture", name)
		return nil
	}
	p.steps = append(p.steps, step{writeBinary, replaceFiles, name, host.Entry{Mode: 0o755, Data: own}})
	return nil
}

// binaryPath returns the renderer that a node's units run: the file that extractUnit is there to make.
// A worker has none.
func binaryPath(m *machine.Machine) string {
	extract, _ := findUnit(m, extractUnit)
	for _, condition := range optionValues(extract.Contents, "Unit", "ConditionPathExists") {
		if name, negated := strings.CutPrefix(condition, "!"); negated {
			return name
		}
	}
	return ""
}

// runs reports whether a unit runs the renderer, by its versioned name or by the link beside it.
func runs(u machine.Unit, binary string) bool {
	names := []string{binary, path.Join(path.Dir(binary), "render")}
	return slices.ContainsFunc(commands(u.Contents), func(words []string) bool {
		return slices.Contains(names, words[0])
	})
}
