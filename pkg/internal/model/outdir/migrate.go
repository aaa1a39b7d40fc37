package outdir

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/textfile"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// secrecyOfFirstRelease makes up for the record that 0.1.0 did not keep, from what that release is known to
// write. It serves until the first render into the directory, and must not learn of anything newer.
func secrecyOfFirstRelease(files asset.Set) secrecy {
	secretFiles, known := carriedSecretFiles(files)
	holdsSecret := func(name string, data []byte) bool {
		return hasSecretName(name) || hasSecretText(data) || secretFiles[string(data)]
	}
	s := secrecy{}
	for name, file := range files {
		top, _, _ := strings.Cut(name, "/")
		switch {
		case top == asset.Machines:
			s[name] = secretParts(file.Data, func(f machine.File) bool {
				isPrivate := f.Mode&0o044 == 0 && path.Ext(f.Path) != ".nmconnection"
				return !known || isPrivate || holdsSecret(f.Path, f.Data)
			})
		case top == asset.Pointers, top == asset.TLS && !known, holdsSecret(name, file.Data):
			s[name] = []string{}
		}
	}
	return s
}

func secretParts(nodeConfig []byte, isSecret func(machine.File) bool) []string {
	parts := []string{}
	model, err := machine.Decode(nodeConfig)
	if err != nil {
		return parts // a diff shows nothing of a node config that it cannot decode
	}
	for _, f := range model.AllFiles() {
		if isSecret(f) {
			parts = append(parts, f.Path)
		}
	}
	return parts
}

func hasSecretName(name string) bool {
	base := path.Base(name)
	isKey := path.Ext(base) == ".key" || base == "encryption.yaml"
	return isKey || strings.Contains(base, "kubeconfig") || name == "/var/lib/kubelet/config.json"
}

func hasSecretText(data []byte) bool {
	const containerdPassword = ".auth]\nauth = "
	return slices.ContainsFunc([]string{"PRIVATE KEY", "SECRET KEY", containerdPassword}, func(text string) bool {
		return bytes.Contains(data, []byte(text))
	})
}

// carriedSecretFiles returns the contents of each secretFile, as stored and as decoded. Only the first
// control-plane node's copy of the config tells of them, so without that they are not known.
func carriedSecretFiles(files asset.Set) (contents map[string]bool, known bool) {
	rec, err := record.InManifest(files[asset.Record].Data)
	if err != nil {
		return nil, false
	}
	first, err := machine.In(files, rec.ControlPlaneNodes[0].Name)
	if err != nil {
		return nil, false
	}
	var config yaml.Node
	if yaml.Unmarshal(first.File(paths.Config), &config) != nil || len(config.Content) == 0 {
		return nil, false
	}
	contents = map[string]bool{}
	for _, name := range valuesOf("secretFile", &config) {
		if data := first.File(path.Join(paths.Own, name)); len(data) > 0 {
			contents[string(data)] = true
			contents[string(textfile.Decode(data))] = true
		}
	}
	return contents, true
}

// valuesOf returns the value of a key wherever it occurs.
func valuesOf(key string, node *yaml.Node) []string {
	var values []string
	for i, child := range node.Content {
		isValue := node.Kind == yaml.MappingNode && i%2 == 1
		if isValue && node.Content[i-1].Value == key {
			values = append(values, child.Value)
		}
		values = append(values, valuesOf(key, child)...)
	}
	return values
}
