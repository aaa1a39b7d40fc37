package golden

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/cli"
)

const archive020 = "frozen/0.2.0-throwaway-keys.tar.gz"

// inRelease020 runs a test some years after the archive of 0.2.0 was made, in a directory with what that has.
func inRelease020(t *testing.T, years int, test func(t *testing.T)) {
	files := unpack(t, archive020)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, "nodes/") })
	t.Chdir(t.TempDir())
	write(t, ".", files)
	inFrozenTime(t, years, func(t *testing.T) {
		time.Sleep(48 * time.Hour) // until its certificates are valid
		test(t)
	})
}

func TestRelease020sConfigsLoad(t *testing.T) {
	inRelease020(t, 0, func(t *testing.T) {
		for _, config := range append(glob(t, "examples/*/cluster.yaml"), "every-key/azure.yaml") {
			run(t, "validate", "--config", config)
		}
	})
}

func TestRelease020sKeysAndChoicesStay(t *testing.T) {
	released := configKeys(t, unpack(t, archive020)["schema.json"])
	if !slices.Contains(released, ".pools.nodes.disks.filesystem=xfs") {
		t.Fatalf("the schema is misread, as %q", released)
	}
	today := configKeys(t, run(t, "schema"))
	for _, key := range released {
		if !slices.Contains(today, key) {
			t.Errorf("a config has lost %s", key)
		}
	}
}

// schema is the part of a JSON Schema that names keys and choices.
type schema struct {
	Ref         string `json:"$ref"`
	Definitions map[string]schema
	Properties  map[string]schema
	Items       *schema
	AnyOf       []schema
	Enum        []json.RawMessage
}

// configKeys returns each key of a schema as .a.b, and each choice as .a.b=c.
func configKeys(t *testing.T, text string) []string {
	var root schema
	if err := json.Unmarshal([]byte(text), &root); err != nil {
		t.Fatal(err)
	}
	var keys []string
	var visit func(at string, s schema)
	visit = func(at string, s schema) {
		if s.Ref != "" {
			visit(at, root.Definitions[path.Base(s.Ref)])
		}
		if s.Items != nil {
			visit(at, *s.Items)
		}
		for _, form := range s.AnyOf {
			visit(at, form)
		}
		for _, choice := range s.Enum {
			keys = append(keys, at+"="+strings.Trim(string(choice), `"`))
		}
		for name, property := range s.Properties {
			keys = append(keys, at+"."+name)
			if name != "kubelet" && name != "kubeProxySettings" { // their keys are Kubernetes' to drop
				visit(at+"."+name, property)
			}
		}
	}
	visit("", root)
	return keys
}

func TestRelease020sOutputKeepsItsIdentity(t *testing.T) {
	inRelease020(t, 5, func(t *testing.T) {
		before := read(t, "site/assets")
		run(t, "certs", "--assets", "site/assets")
		run(t, "kubeconfig", "--assets", "site/assets", "--user", "someone")
		said := run(t, "--config", "site/cluster.yaml", "--out", "site/assets")
		if !strings.Contains(said, "issued admin.crt") {
			t.Errorf("after five years it says:\n%s", said)
		}
		after := read(t, "site/assets")
		wantSameIdentity(t, before, after)
		wantSamePaths(t, before, after)
		wantKept(t, "inventory.json", before["inventory.json"], after["inventory.json"], func(entry string) bool {
			return !strings.HasPrefix(entry, "/rendererImage/=")
		})
	})
}

func TestRelease020sReviewOutputGivesTheSameKindOfDiff(t *testing.T) {
	inRelease020(t, 0, func(t *testing.T) {
		t.Chdir("site")
		const line = "diff --config edited.yaml --out review --review --allow all --format json"
		var diff, messages bytes.Buffer
		if status := cli.Run(t.Context(), strings.Fields(line), cli.Streams{Out: &diff, Err: &messages}); status != 1 {
			t.Fatalf("exit status %d:\n%s", status, &messages)
		}
		wantKept(t, "the diff", read(t, ".")["diff.json"], diff.String(), func(entry string) bool {
			return strings.HasSuffix(entry, "/")
		})
		run(t, "--config", "cluster.yaml", "--out", "review", "--review")
	})
}

func TestRelease020sRotationGoesOn(t *testing.T) {
	inRelease020(t, 0, func(t *testing.T) {
		t.Chdir("rotating")
		phases := run(t, "rotate", "--secrets", "assets/secrets")
		for line := range strings.Lines(read(t, ".")["phases.txt"]) {
			if !strings.Contains(oneLine(phases), oneLine(line)) {
				t.Errorf("%q is missing from:\n%s", line, phases)
			}
		}
		before := read(t, "assets")
		run(t, "--config", "cluster.yaml", "--out", "assets")
		wantSameIdentity(t, before, read(t, "assets"))

		run(t, "rotate", "ca", "tokens", "--secrets", "assets/secrets")
		run(t, "--config", "cluster.yaml", "--out", "assets")
		phases = oneLine(run(t, "rotate", "--secrets", "assets/secrets"))
		if !strings.Contains(phases, " ca drop") || !strings.Contains(phases, " tokens switch") {
			t.Errorf("after the next phase: %s", phases)
		}
	})
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestRelease020sEncryptedStoreOpensAndKeepsItsPools(t *testing.T) {
	inRelease020(t, 0, func(t *testing.T) {
		t.Chdir("team")
		runOnStore := func(args ...string) string {
			return run(t, append(args, "--secrets", "secrets.age", "--identity", "key.txt")...)
		}
		recipients := runOnStore("secrets", "recipients")
		for _, want := range strings.Fields(read(t, ".")["recipients.txt"]) {
			if !strings.Contains(recipients, want) {
				t.Errorf("%s is missing from:\n%s", want, recipients)
			}
		}
		before := read(t, "assets")
		for name, text := range read(t, "unpacked") {
			before["secrets/"+name] = text
		}
		names := templateNames(t, "assets")

		runOnStore("--config", "cluster.yaml", "--out", "assets")
		runOnStore("secrets", "unpack", "--to", "assets/secrets")
		wantSameIdentity(t, before, read(t, "assets"))
		for i, name := range names {
			names[i] = nameAfterFixes(name)
		}
		if diff := cmp.Diff(names, templateNames(t, "assets")); diff != "" || len(names) == 0 {
			t.Errorf("an upgrade would replace these pools' machines (-0.2.0 +now):\n%s", diff)
		}
	})
}

// wantSamePaths leaves out the directories whose files are named after the objects and programs of one release.
func wantSamePaths(t *testing.T, before, after map[string]string) {
	t.Helper()
	for name := range before {
		isFixed := slices.Contains([]string{".", "auth", "machines", "pointers", "delivery"}, path.Dir(name))
		if _, isKept := after[name]; isFixed && !isKept {
			t.Errorf("the output has lost %s", name)
		}
	}
}

// wantKept compares two JSON documents. The second must have each of the first's entries that matters.
func wantKept(t *testing.T, what, before, after string, matters func(entry string) bool) {
	t.Helper()
	if !json.Valid([]byte(before)) || !json.Valid([]byte(after)) {
		t.Fatalf("%s is not JSON", what)
	}
	kept := entries("/", []byte(after))
	for _, entry := range entries("/", []byte(before)) {
		if matters(entry) && !slices.Contains(kept, entry) {
			t.Errorf("%s has lost %s", what, entry)
		}
	}
}

// entries flattens a JSON value. Each key gives one such as /machines/name/, and each scalar one such as
// /machines/name/="cp-1". The items of a list share their list's path.
func entries(at string, value json.RawMessage) []string {
	var found []string
	var object map[string]json.RawMessage
	var list []json.RawMessage
	switch {
	case json.Unmarshal(value, &object) == nil:
		for key, member := range object {
			found = append(found, at+key+"/")
			found = append(found, entries(at+key+"/", member)...)
		}
	case json.Unmarshal(value, &list) == nil:
		for _, item := range list {
			found = append(found, entries(at, item)...)
		}
	default:
		found = append(found, at+"="+string(value))
	}
	return found
}
