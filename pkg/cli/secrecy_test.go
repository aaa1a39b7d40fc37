package cli_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// A file that stops being a secretFile is secret only by the earlier render's word. 0.1.0 left no such word.
func TestADiffHidesWhatWasSecretInADirectoryOfTheFirstRelease(t *testing.T) {
	const files = "machineDefaults: {files: [{path: /etc/a, mode: '0644', contents: A}, {path: /etc/b, contents: B}]}"
	config := func(a, b string) string { return several + strings.NewReplacer("A", a, "B", b).Replace(files) }
	p := newProject(t, config("{secretFile: a.txt}", "plain-before"))
	p.write("a.txt", "hunter2\n")
	p.render(0)

	var journal map[string]json.RawMessage
	p.check(json.Unmarshal([]byte(p.read("out/.render-journal")), &journal))
	wantIn(t, string(journal["secret"]), `"/etc/a"`)
	delete(journal, "secret")
	text, err := json.Marshal(journal)
	p.check(err)
	p.write("out/.render-journal", string(text))

	p.write("cluster.yaml", config("public", "plain-after"))
	diff := p.diff(1)
	wantIn(t, diff, "-plain-before", "+plain-after", "+<secret, changed>")
	if strings.Contains(diff, "hunter2") {
		t.Errorf("the earlier secret shows:\n%s", diff)
	}
}

func TestAValueCopiedOutOfASecretStaysSecret(t *testing.T) {
	const objects = `{apiVersion: a.test/v1, kind: App, metadata: {name: app, namespace: a},
  spec: {url: "db://user:x", json: '{"password": "x"}', size: SIZE}}
---
{apiVersion: v1, kind: Secret, metadata: {name: own, namespace: a, annotations: {a: b}},
  stringData: {a: WORD-own, b: cut,WORD-stray}}
`
	const first = `kind: Component
resources: [objects.yaml]
secretGenerator:
- name: local
  literals: [password=WORD-local]
  options: {annotations: {config.kubernetes.io/local-config: "true"}}
patches:
- {target: {name: own}, patch: '[{op: copy, from: /stringData/a, path: /metadata/annotations/a}]'}
replacements:
- source: {kind: Secret, name: local, fieldPath: data.password}
  targets: [{select: {kind: App}, fieldPaths: [spec.plain, spec.json.password], options: {create: true}}]
- source: {kind: Secret, name: own, fieldPath: stringData.a, options: {delimiter: "-", index: 0}}
  targets: [{select: {kind: App}, fieldPaths: [spec.url], options: {delimiter: ":", index: 2}}]
`
	const second = `kind: Component
replacements:
- source: {kind: App, fieldPath: spec.url}
  targets: [{select: {kind: ConfigMap, name: coredns}, fieldPaths: [data.url], options: {create: true}}]
`
	bothKinds(t, func(t *testing.T, flags ...string) {
		p := newProject(t, single+"overlays: [first, second]")
		p.write("second/kustomization.yaml", second)
		var shown string
		for i, word := range []string{"hunter222", "swordfish"} {
			fill := strings.NewReplacer("WORD", word, "SIZE", fmt.Sprint(i))
			p.write("first/objects.yaml", fill.Replace(objects))
			p.write("first/kustomization.yaml", fill.Replace(first))
			shown += p.diff(1, flags...) + p.render(0, flags...)
		}
		wantIn(t, shown, "+  url: <secret>", "-  size: 0\n+  size: 1")
		if len(flags) > 0 {
			shown += fmt.Sprint(p.files("out"))
		} else {
			wantIn(t, p.read("out/manifests/a_app_app.yaml"), "db://user:swordfish")
		}
		for _, word := range []string{"hunter222", "swordfish"} {
			for _, form := range []string{word, base64.StdEncoding.EncodeToString([]byte(word))} {
				if i := strings.Index(shown, form); i >= 0 {
					t.Errorf("%s shows:\n%s", word, shown[max(i-300, 0):i+len(form)])
				}
			}
		}
		p.write("second/kustomization.yaml", strings.NewReplacer(
			"ConfigMap, name: coredns", "DaemonSet, name: kube-scheduler",
			"data.url", "spec.template.metadata.annotations.a").Replace(second))
		wantIn(t, p.render(2, flags...), "annotations/a is copied from a Secret")
	})
}
