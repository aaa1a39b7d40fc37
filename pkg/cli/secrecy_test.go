package cli_test

import (
	"encoding/json"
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
