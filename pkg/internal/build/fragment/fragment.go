// Package fragment reads the raw Ignition configs and cloud-configs of a machine's `merge`, and combines them.
//
// It parts what they ask for in two. Files, links, units and the SSH keys of the OS's user join the machine's model,
// so that an install can apply them and a status can check them. The rest is left to the machine's first boot.
package fragment

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// Fragment is one valid config. It never changes.
type Fragment struct {
	// CloudInit is false of an Ignition config.
	CloudInit bool

	ignition types.Config
	cloud    cloudConfig
}

// Problem is something wrong in a fragment's text.
type Problem struct {
	// Line is 0 if the problem is with the whole text.
	Line    int
	Message string
	Warning bool
}

// Parse reads a config in either form. The fragment is nil if any problem is more than a warning.
func Parse(text []byte) (*Fragment, []Problem) {
	var f *Fragment
	var problems []Problem
	firstLine, _, _ := strings.Cut(strings.TrimSpace(string(text)), "\n")
	switch {
	case strings.TrimSpace(firstLine) == "#cloud-config":
		f, problems = parseCloudConfig(text)
	case strings.HasPrefix(firstLine, "{"):
		f, problems = parseIgnition(text)
	default:
		return nil, []Problem{{Message: describeUnknown(string(text))}}
	}
	for _, problem := range problems {
		if !problem.Warning {
			return nil, problems
		}
	}
	return f, problems
}

func describeUnknown(text string) string {
	switch {
	case strings.Contains("\n"+text, "\nvariant:"):
		return "this is a Butane config; turn it into Ignition's JSON with `butane` first"
	case strings.HasPrefix(text, "## template:"):
		return "a Jinja template cannot be merged, since only the machine could expand it"
	case text != "" && !strings.ContainsAny(text, " \n"):
		return "this is the text of a config, not its name; write {file: PATH}"
	}
	return "expected an Ignition config in JSON, or a cloud-config whose first line is #cloud-config"
}

// Additions are what some fragments give a machine.
type Additions struct {
	// Files include the links.
	Files []machine.File
	Units []machine.Unit
	// SSHKeys are those of the OS's own user.
	SSHKeys []string
	// FirstBoot is the text of paths.FirstBoot, or nil. FirstBootFiles and FirstBootDirs are the paths that it writes.
	FirstBoot                     []byte
	FirstBootFiles, FirstBootDirs []string
	// EmptiedDirs are those of FirstBootDirs that replace whatever is at their path.
	EmptiedDirs []string
	// Mounts are where Ignition mounts file systems of the config's own while it writes.
	Mounts []string
	// DroppedArguments and DroppedUsers are the kernel arguments and the accounts that Ignition takes away.
	DroppedArguments, DroppedUsers []string
}

// Combine lays each fragment of the form that an OS reads over those before it.
func Combine(fragments []*Fragment, system machine.OS) Additions {
	var ignitions []types.Config
	var clouds []cloudConfig
	for _, f := range fragments {
		if f.CloudInit {
			clouds = append(clouds, f.cloud)
		} else {
			ignitions = append(ignitions, f.ignition)
		}
	}
	if system.CloudInit {
		return combineCloudConfigs(clouds)
	}
	return combineIgnition(ignitions, system.User)
}

// withoutRoot leaves root unsaid, as it is for any other file.
func withoutRoot(owner machine.Owner) machine.Owner {
	unlessRoot := func(account string) string {
		if account == "root" || account == "0" {
			return ""
		}
		return account
	}
	return machine.Owner{User: unlessRoot(owner.User), Group: unlessRoot(owner.Group)}
}

// keyLines returns each line of some SSH keys as a key of its own.
func keyLines[T ~string](keys []T) []string {
	var lines []string
	for _, key := range keys {
		for line := range strings.Lines(string(key)) {
			if line = strings.TrimSpace(line); line != "" {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// maxFile is the limit that the config has for a file of its own.
const maxFile = 16 << 20

func gunzip(compressed []byte) ([]byte, error) {
	data, err := machine.Gunzip(compressed, maxFile)
	if errors.Is(err, machine.ErrTooLarge) {
		return nil, fmt.Errorf("this unpacks to more than %d MiB; have the machine download it", maxFile>>20)
	}
	return data, err
}

// toJSON is for values that always marshal: strings, numbers that are finite, and what is made of those.
// It leaves < > and & as they are, since people read the commands of a cloud-config.
func toJSON[T any](value T) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes())
}

// readable returns JSON in the form that a person reviews.
func readable(text json.RawMessage) []byte {
	var indented bytes.Buffer
	_ = json.Indent(&indented, text, "", "  ") // it was just marshalled
	return append(indented.Bytes(), '\n')
}
