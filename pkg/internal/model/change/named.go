package change

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// ReadFile returns the contents of one of a machine's files, or nil if it has no such file.
type ReadFile func(path string) []byte

// absolutePath finds a path in a flag, a unit or another program's config file, whatever its syntax.
var absolutePath = regexp.MustCompile(`(?:^|[\s"'=:,\[])-?(/[^\s"',:;\]}\\]+)`)

func pathsIn(text string) []string {
	var found []string
	isSpace := func(r rune) bool { return r == ' ' || r == '\n' }
	for word := range strings.FieldsFuncSeq(text, isSpace) { // the search is slow, and few words have a slash
		if !strings.Contains(word, "/") {
			continue
		}
		for _, match := range absolutePath.FindAllStringSubmatch(word, -1) {
			found = append(found, path.Clean(match[1]))
		}
	}
	return found
}

// NamedFiles returns the host paths that a pod depends on, in order: those in its flags and variables, those that
// it mounts, and those in any of these files in turn, as an admission config names a plugin's. Some are directories
// or files that the pod writes, so a caller looks among them for the files that it knows.
func NamedFiles(pod *corev1.PodSpec, read ReadFile) []string {
	var named []string
	for _, volume := range pod.Volumes {
		if volume.HostPath != nil {
			named = append(named, path.Clean(volume.HostPath.Path))
		}
	}
	for _, container := range staticpod.Containers(pod) {
		texts := staticpod.CommandLine(container)
		for _, variable := range container.Env {
			texts = append(texts, variable.Value)
		}
		for _, mount := range container.VolumeMounts {
			texts = append(texts, mount.MountPath)
		}
		onHost := func(name string) string {
			mount, _ := staticpod.MountOf(name, container, pod)
			return mount.OnHost()
		}
		named = append(named, follow(texts, onHost, read)...)
	}
	slices.Sort(named)
	return slices.Compact(named)
}

// follow returns the paths in texts, and in the files at those paths. onHost gives "" for a path to pass over.
func follow(texts []string, onHost func(string) string, read ReadFile) []string {
	seen := map[string]bool{}
	pending := slices.Clone(texts)
	for len(pending) > 0 {
		text := pending[0]
		pending = pending[1:]
		for _, name := range pathsIn(text) {
			file := onHost(name)
			if file != "" && !seen[file] {
				seen[file] = true
				pending = append(pending, string(read(file)))
			}
		}
	}
	return slices.Collect(maps.Keys(seen))
}
