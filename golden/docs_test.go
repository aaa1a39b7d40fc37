package golden

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func pages(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, name := range slices.Concat(glob(t, "../*.md"), glob(t, "../docs/*.md"), glob(t, "../docs/*/*.md")) {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all[name] = string(text)
	}
	return all
}

const selecting = "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, "

// sampleFiles are the files that the docs' configs name.
var sampleFiles = map[string]string{
	"cert-manager.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: a}}",
	"core.yaml":         "{apiVersion: v1, kind: Namespace, metadata: {name: b}}",
	"provider.yaml": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: c, namespace: b}, " +
		selecting + "spec: {containers: [{name: c, image: c}]}}}}",
	"calico.yaml": "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: calico-node, namespace: kube-system}, " +
		selecting + "spec: {containers: [{name: calico-node, image: c}]}}}}",
	"addons/argocd/install.yaml": "{apiVersion: v1, kind: ServiceAccount, metadata: {name: d}}",
	"addons/flux/install.yaml":   "{apiVersion: v1, kind: Namespace, metadata: {name: e}}",
	"network/calico/calico.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: f}}",
	"network/cilium.yaml":        "{apiVersion: v1, kind: Namespace, metadata: {name: g}}",
}

var configsTo = flag.String("configs-to", "", "keep each config of the docs in a directory below this one")

// A block that is not a whole config is laid over an example, or is given to one as an overlay or an add-on.
func TestEveryYAMLInTheDocsLoads(t *testing.T) {
	kinds := map[string]int{}
	for page, text := range pages(t) {
		for i, match := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(text, -1) {
			block := match[1]
			example := "minimal"
			if path.Base(page) == "pools.md" {
				example = "aws"
			}
			files := read(t, "../examples/"+example)
			if path.Base(page) == "network-policy.md" { // its overlay patches the agent
				files["cluster.yaml"] = withKeys(t, files["cluster.yaml"], "network: {policy: true}")
			}
			for name, text := range sampleFiles {
				files[name] = text
				files["block/"+name] = text
			}
			files["../base/cluster.yaml"] = read(t, "../examples/metal")["cluster.yaml"]
			files["ca.crt"] = frozen(t)["site/assets/secrets/roots/current/ca.crt"]
			files["ca.key"] = frozen(t)["site/assets/secrets/roots/current/ca.key"]
			kinds[addBlock(t, files, block)]++
			dir := t.TempDir() + "/cluster"
			if *configsTo != "" { // for the lab, which puts them to the real programs
				dir = fmt.Sprintf("%s/%s-%d/cluster", *configsTo, path.Base(page), i)
			}
			write(t, dir, files)
			t.Logf("%s:\n%s", page, block)
			inFrozenTime(t, 0, func(t *testing.T) {
				run(t, "--config", dir+"/cluster.yaml", "--out", dir+"/out", "--review", "--strict")
			})
		}
	}
	if len(kinds) != 5 {
		t.Errorf("found only %v", kinds)
	}
}

// addBlock puts a block of the docs among an example's files, and returns what kind of block it is.
func addBlock(t *testing.T, files map[string]string, block string) string {
	setKeys := func(keys string) { files["cluster.yaml"] = withKeys(t, files["cluster.yaml"], keys) }
	switch {
	case strings.Contains(block, "kind: ClusterConfig"):
		files["cluster.yaml"] = block
		return "config"
	case strings.Contains(block, "kind: Component"):
		files["block/kustomization.yaml"] = block
		setKeys("overlays: [block]")
		return "overlay"
	case strings.HasPrefix(block, "resources:"):
		files["block/kustomization.yaml"] = block
		setKeys("addons: [block]")
		return "kustomization"
	case strings.HasPrefix(block, "apiVersion:"):
		files["block.yaml"] = block
		setKeys("addons: [block.yaml]\nallow: [external-dependencies]") // it goes beside a project's own manifests
		return "objects"
	}
	setKeys(block)
	return "keys"
}

// withKeys replaces keys at the top of a config.
func withKeys(t *testing.T, config, keys string) string {
	var base, top map[string]json.RawMessage
	if err := errors.Join(yaml.Unmarshal([]byte(config), &base), yaml.Unmarshal([]byte(keys), &top)); err != nil {
		t.Fatal(err)
	}
	maps.Copy(base, top)
	text, err := yaml.Marshal(base)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	all := pages(t)
	toAnchor := strings.NewReplacer(" ", "-", "'", "", ",", "", "`", "")
	for page, text := range all {
		for _, link := range regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := page
			if link[1] != "" {
				target = path.Join(path.Dir(page), link[1])
			}
			var anchors []string
			for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(all[target], -1) {
				anchors = append(anchors, toAnchor.Replace(strings.ToLower(heading[1])))
			}
			hasAnchor := link[2] == "" || slices.Contains(anchors, link[2])
			if _, err := os.Stat(target); err != nil || !hasAnchor {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

func TestEveryCommandAndFlagIsInTheDocs(t *testing.T) {
	page := pages(t)["../docs/reference/commands.md"]
	var visit func(command ...string)
	visit = func(command ...string) {
		help := run(t, append(command, "--help")...)
		for _, flag := range regexp.MustCompile(`(?m)^      (--[a-z-]+)`).FindAllStringSubmatch(help, -1) {
			if !strings.Contains(page, flag[1]) {
				t.Errorf("docs/reference/commands.md lacks %v %s", command, flag[1])
			}
		}
		for _, sub := range regexp.MustCompile(`(?m)^  (\w+)  +[A-Z]`).FindAllStringSubmatch(help, -1) {
			if sub[1] != "help" && !regexp.MustCompile("[` ]"+sub[1]+"[` ]").MatchString(page) {
				t.Errorf("docs/reference/commands.md lacks %v %s", command, sub[1])
			} else if sub[1] != "completion" {
				visit(append(slices.Clone(command), sub[1])...)
			}
		}
	}
	visit()
}

func TestTheDockerfileHasThisVersion(t *testing.T) {
	dockerfile, err := os.ReadFile("../Dockerfile")
	want := "ARG VERSION=" + strings.Fields(run(t, "version"))[1] + "\n"
	if err != nil || !strings.Contains(string(dockerfile), want) {
		t.Errorf("it lacks %q (%v)", want, err)
	}
}

func TestTheDocsPrintTheRenderedBootstrapUnit(t *testing.T) {
	_, section, _ := strings.Cut(pages(t)["../docs/how-it-works.md"], "```ini\n")
	printed, _, _ := strings.Cut(section, "```")
	rendered := review(t, "../examples/minimal/cluster.yaml")["systemd/render-bootstrap.service"]
	if diff := cmp.Diff(printed, rendered); diff != "" || rendered == "" {
		t.Errorf("the unit in docs/how-it-works.md (-printed +rendered):\n%s", diff)
	}
}

func TestThePullRequestScript(t *testing.T) {
	_, script, _ := strings.Cut(pages(t)["../docs/how-to/pull-request-ci.md"], "`review.sh`")
	script = regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(script)[1]
	bin := t.TempDir()
	repository := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", bin, "../cmd/render").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	write(t, repository, read(t, "../examples/metal"))
	shell := func(script string) error {
		command := exec.Command("sh", "-c", script)
		command.Dir = repository
		command.Env = []string{
			"PATH=" + bin + ":" + os.Getenv("PATH"), "BASE=HEAD", "TMPDIR=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1",
		}
		output, err := command.CombinedOutput()
		t.Logf("%s\n%.500s", script, output)
		return err
	}
	const (
		commit       = "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm a && "
		render       = "render --config cluster.yaml --out review --review"
		changeDomain = "sed -i.old 's/kubeProxy: nftables/clusterDomain: a.test/' cluster.yaml && "
	)
	for _, step := range []struct{ change, comment string }{
		{"git init -q && " + commit + render, "Machines to create"},
		{"rm comment.md && " + commit + "echo 'network: {kubeProxy: nftables}' >>cluster.yaml", ""},
		{render, "restart:** DaemonSet kube-system/kube-proxy"},
		{changeDomain + render + " --allow cluster-domain", "--allow cluster-domain"},
	} {
		if err := shell(step.change); err != nil {
			t.Fatal(err)
		}
		err := shell(script)
		comment := read(t, repository)["comment.md"]
		shouldFail := step.comment == ""
		if (err != nil) != shouldFail || !strings.Contains(comment, step.comment) {
			t.Errorf("after %s: got %v, and the comment:\n%s", step.change, err, comment)
		}
	}
}
