package cli_test

import (
	"debug/elf"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/image/imagetest"
)

func TestExtractImage(t *testing.T) {
	p := newProject(t, single)
	p.write("arm", string(imagetest.Static(elf.EM_AARCH64, "the program")))
	extract := func(more ...string) string {
		args := []string{"extract", "--format", "image", "--to", p.path("r.tar"), "--node-binary", p.path("arm")}
		p.run(0, "", append(args, more...)...)
		return p.read("r.tar")
	}
	wantIn(t, extract(), `"RepoTags":["renderer:`+buildinfo.Version+`"]`, `"architecture":"arm64"`, "the program")
	wantIn(t, extract("--tag", "example.com/r:1", "--tag", "r"), `"RepoTags":["example.com/r:1","r:latest"]`)
}

func TestExtractRefusals(t *testing.T) {
	p := newProject(t, single)
	p.write("static", string(imagetest.Static(elf.EM_X86_64, "code")))
	p.write("dynamic", string(imagetest.Dynamic(elf.EM_X86_64)))
	p.write("mac", "\xcf\xfa\xed\xfe")
	advice := "--node-binary the file render from render-" + buildinfo.Version + "-linux-amd64.tar.gz"
	for _, test := range []struct{ args, want []string }{
		{[]string{"--node-binary", p.path("mac")}, []string{"mac: error:", "for macOS", advice}},
		{[]string{"--node-binary", p.path("dynamic")}, []string{"dynamically linked", advice}},
		{[]string{"--node-binary", p.path("missing")}, []string{"no such file", advice}},
		{[]string{"--node-binary", p.dir}, []string{"no such file"}},
		{[]string{"--node-binary", p.path("static"), "--to", p.dir}, []string{"renderer.tar"}},
		{[]string{"--tag", "a b"}, []string{"not an image name"}},
		{[]string{"--format", "binary", "--tag", "r"}, []string{"add --format image"}},
		{[]string{"--format", "zip"}, []string{"binary, image"}},
	} {
		args := append([]string{"extract", "--format", "image", "--to", p.path("r.tar")}, test.args...)
		_, messages := p.run(2, "", args...)
		wantIn(t, messages, test.want...)
		if p.exists("r.tar") {
			t.Fatalf("%q wrote the archive", test.args)
		}
	}
}
