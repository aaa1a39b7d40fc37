package cli_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func configMapWith(name, value string) string {
	const object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default}, data: {a: %q}}"
	return fmt.Sprintf(object, name, value)
}

// incompressible returns text that gzip cannot bring below size bytes.
func incompressible(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return base64.StdEncoding.EncodeToString(data)
}

func TestALargeNodeConfigIsCompressedAndStillShowsInADiff(t *testing.T) {
	text := strings.Repeat("the same line\n", 30_000)
	for system, file := range map[string]string{"flatcar": "m0.ign", "ubuntu": "m0.yaml"} {
		p := newProject(t, single+"machineDefaults: {os: "+system+", files: ["+
			"{path: /etc/open, contents: {file: open.txt}}, {path: /etc/shut, contents: {secretFile: shut.txt}}]}")
		p.write("open.txt", text)
		p.write("shut.txt", text)
		p.render(0)
		if size := len(p.read("out/machines/" + file)); size > len(text)/2 {
			t.Errorf("%s has %d bytes", file, size)
		}
		p.write("open.txt", text+"for all to see\n")
		p.write("shut.txt", text+"hunter2\n")
		diff, _ := p.run(1, "", "diff", "--config", p.path("cluster.yaml"), "--out", p.path("out"))
		wantIn(t, diff, " the same line\n+for all to see\n", "files/etc/shut", "+<secret, changed>")
		if strings.Contains(diff, "hunter2") {
			t.Error("the diff shows a secret")
		}
	}
}

func TestAConfigThatPassesTheHypervisorsLimitNamesItsLargestParts(t *testing.T) {
	const config = single + "platform: {metal: {maxUserData: 1Mi}}\naddons: [small.yaml, large]\n"
	p := newProject(t, config)
	p.write("small.yaml", configMapWith("a", incompressible(250_000)))
	p.write("large/kustomization.yaml", "resources: [b.yaml, c.yaml]")
	p.write("large/b.yaml", configMapWith("b", incompressible(280_000)))
	p.write("large/c.yaml", configMapWith("c", incompressible(280_000)))
	wantIn(t, p.validate(2), "user data on metal holds 1048576",
		"its largest parts are the add-on large (56", "the add-on small.yaml (25", "set delivery.url")

	p.write("cluster.yaml", config+"delivery: {url: 'https://config.example.com'}")
	p.validate(0)
}
