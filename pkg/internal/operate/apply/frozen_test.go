package apply_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

// sample is a cluster that 0.1.0 applied to three times; golden/frozen/README.md describes it.
type sample struct {
	t     *testing.T
	files asset.Set
}

func openSample(t *testing.T) sample {
	packed, err := os.ReadFile("../../../../golden/frozen/0.1.0-ledger.tar.gz")
	check(t, err)
	s := sample{t, asset.Set{}}
	archive := tar.NewReader(strings.NewReader(unzip(t, packed)))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return s
		}
		check(t, err)
		data, err := io.ReadAll(archive)
		check(t, err)
		if header.Typeflag == tar.TypeReg {
			s.files[header.Name] = asset.File{Data: data}
		}
	}
}

func unzip(t *testing.T, packed []byte) string {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err)
	text, err := io.ReadAll(reader)
	check(t, err)
	return string(text)
}

func (s sample) below(dir string) asset.Set {
	files := asset.Set{}
	for name, file := range s.files {
		if rest, found := strings.CutPrefix(name, dir+"/"); found {
			files[rest] = file
		}
	}
	if len(files) == 0 {
		s.t.Fatalf("the sample has no %s/", dir)
	}
	return files
}

// cluster returns the cluster as 0.1.0 left it.
func (s sample) cluster(t *testing.T) cluster {
	c := emptyCluster(t)
	c.SetVersion("v1.36.0")
	for _, object := range s.below("cluster") {
		c.SetYAML(string(object.Data))
	}
	return c
}

func (c cluster) appliedSetJSON() string {
	return unzip(c.t, kubetest.Read[corev1.Secret](c.Server, appliedSetPath).Data["ledger.json.gz"])
}

func (c cluster) setAppliedSet(text string) {
	secret := kubetest.Read[corev1.Secret](c.Server, appliedSetPath)
	secret.Data["ledger.json.gz"] = zip(c.t, text)
	c.Set(&secret)
}

func zip(t *testing.T, text string) []byte {
	var data bytes.Buffer
	compressor := gzip.NewWriter(&data)
	_, err := compressor.Write([]byte(text))
	check(t, err)
	check(t, compressor.Close())
	return data.Bytes()
}

func TestTheFirstReleasesAppliedSetIsReadWhole(t *testing.T) {
	s := openSample(t)
	c := s.cluster(t)
	before := c.state()
	stored := c.appliedSetJSON()
	wantIn(t, stored, `"serial":3`, `"gone":2`, `"guarded":"prune-namespaces"`)

	done := c.apply(s.below("applied/3")).succeeds()
	done.writesInOrder(appliedSetPath)
	wantEqual(t, "the applied set, written back", c.appliedSetJSON(), stored)
	after := c.state()
	delete(before, appliedSetPath) // another Go may compress it to other bytes
	delete(after, appliedSetPath)
	wantEqual(t, "the cluster", after, before)

	pruned := c.apply(s.below("applied/3"), change.PruneNamespaces).succeeds().deletions()
	wantEqual(t, "what the permit prunes", pruned, []string{"/api/v1/namespaces/guarded"})
}

func TestTheSameAppliesWriteTheFirstReleasesAppliedSet(t *testing.T) {
	s := openSample(t)
	c := bootstrap(t, s.below("applied/1"))
	c.SetVersion("v1.36.0")
	c.apply(s.below("applied/2")).succeeds()
	c.apply(s.below("applied/3")).succeeds()
	wantEqual(t, "the applied set", c.appliedSetJSON(), s.cluster(t).appliedSetJSON())
}

// decisions returns the actions, objects, revisions and permits in a text, and leaves out its wording.
func decisions(text string) []string {
	const pattern = `(?m)^(create|change|prune|keep) \w+ [\w/-]+|ConfigMap [\w/-]+|\b[0-9a-f]{16}\b|--allow [\w-]+`
	return regexp.MustCompile(pattern).FindAllString(text, -1)
}

func TestDryRunsDecideAsTheFirstReleaseDid(t *testing.T) {
	s := openSample(t)
	for name := range strings.FieldsSeq("rerun stale taken-back revives overwrites unseen prunes") {
		t.Run(name, func(t *testing.T) {
			files := s.below("tried/" + name)
			c := s.cluster(t)
			if note, found := files[".render-applied"]; found {
				check(t, os.WriteFile(filepath.Join(c.dir, ".render-applied"), note.Data, 0o600))
			}
			done := c.run(t.Context(), files, apply.Options{DryRun: true})
			if string(files["status"].Data) == "0\n" {
				plan := strings.Join(done.succeeds().printed, "\n")
				wantEqual(t, "the plan", decisions(plan), decisions(string(files["stdout"].Data)))
				return
			}
			done.isRefused()
			wantEqual(t, "the refusal", decisions(done.err.Error()), decisions(string(files["stderr"].Data)))
		})
	}
}
