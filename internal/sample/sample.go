// Package sample generates large add-ons for benchmarks and tests, with the same bytes on every run.
// It imports only the standard library. internal/cmd/sample is its command, for other modules and for profiling.
package sample

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	// addonCount and addonSize stand in for the usual add-ons of a cluster, which come to about 10 MB.
	addonCount = 12
	addonSize  = 800_000
)

// WriteAddons writes twelve kustomizations of 800 kB of CRDs each below dir, and returns their names.
func WriteAddons(dir string) ([]string, error) {
	var names []string
	for i := range addonCount {
		name := fmt.Sprintf("operator-%02d", i+1)
		files := definitions(name+".example.com", uint64(i), addonSize)
		if err := writeKustomization(filepath.Join(dir, name), files); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

// WriteObjects writes one kustomization of count small objects to dir: ServiceAccounts, ConfigMaps, Services
// and Deployments, four to a file.
func WriteObjects(dir string, count int) error {
	var files []file
	for first := 0; first < count; first += len(application) {
		name := fmt.Sprintf("app-%04d", len(files))
		documents := application[:min(len(application), count-first)]
		text := strings.ReplaceAll(strings.Join(documents, "---\n"), "NAME", name)
		files = append(files, file{name: name + ".yaml", text: text})
	}
	return writeKustomization(dir, files)
}

type file struct {
	name, text string
}

// writeKustomization labels every object, so that kustomize has work to do on each.
func writeKustomization(dir string, files []file) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var kustomization strings.Builder
	fmt.Fprintf(&kustomization, kustomizationHead, filepath.Base(dir))
	for _, f := range files {
		fmt.Fprintf(&kustomization, "  - %s\n", f.name)
		if err := os.WriteFile(filepath.Join(dir, f.name), []byte(f.text), 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(kustomization.String()), 0o644)
}

const kustomizationHead = `apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs: {app.kubernetes.io/part-of: %s}
resources:
`

// application is four objects that refer to each other.
var application = []string{`apiVersion: v1
kind: ServiceAccount
metadata: {name: NAME, namespace: default}
`, `apiVersion: v1
kind: ConfigMap
metadata: {name: NAME, namespace: default}
data: {LOG_LEVEL: info, SERVICE: NAME}
`, `apiVersion: v1
kind: Service
metadata: {name: NAME, namespace: default}
spec:
  selector: {app: NAME}
  ports: [{name: http, port: 80, targetPort: 8080}]
`, `apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME, namespace: default}
spec:
  selector:
    matchLabels: {app: NAME}
  template:
    metadata:
      labels: {app: NAME}
    spec:
      serviceAccountName: NAME
      containers:
        - name: server
          image: registry.example.com/NAME:v1
          ports: [{containerPort: 8080}]
          envFrom: [{configMapRef: {name: NAME}}]
`}
