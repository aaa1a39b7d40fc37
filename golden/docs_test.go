package golden

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func pages(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, name := range append(glob(t, "../docs/*.md"), "../README.md") {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all[name] = string(text)
	}
	return all
}

// standIns are the files that the docs' configs name.
var standIns = map[string]string{
	"cert-manager.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: a}}", "core.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: b}}",
	"provider.yaml": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: c, namespace: b}, spec: {template: {spec: {containers: [{name: c, image: c}]}}}}",
}

// A block that is not a whole config is laid over an example, or is given to one as an overlay or an add-on.
func TestEveryYAMLInTheDocsLoads(t *testing.T) {
	kinds := map[string]int{}
	for page, text := range pages(t) {
		for _, match := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(text, -1) {
			block, dir, example := match[1], t.TempDir(), "minimal"
			if path.Base(page) == "pools.md" {
				example = "aws"
			}
			files := read(t, "../examples/"+example)
			for name, text := range standIns {
				files[name], files["block/"+name] = text, text
			}
			files["ca.crt"] = frozen(t)["site/assets/secrets/roots/current/ca.crt"]
			kind, keys := "keys", block
			switch {
			case strings.Contains(block, "kind: ClusterConfig"):
				kind, files["cluster.yaml"], keys = "config", block, ""
			case strings.Contains(block, "kind: Component"):
				kind, files["block/kustomization.yaml"], keys = "overlay", block, "overlays: [block]"
			case strings.HasPrefix(block, "resources:"):
				kind, files["block/kustomization.yaml"], keys = "kustomization", block, "addons: [block]"
			case strings.HasPrefix(block, "apiVersion:"):
				kind, files["block.yaml"], keys = "objects", block, "addons: [block.yaml]"
			}
			if kinds[kind]++; keys != "" {
				files["cluster.yaml"] = withKeys(t, files["cluster.yaml"], keys)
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
	for page, text := range all {
		for _, link := range regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := page
			if link[1] != "" {
				target = path.Join(path.Dir(page), link[1])
			}
			var anchors []string
			for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(all[target], -1) {
				anchors = append(anchors, strings.NewReplacer(" ", "-", "'", "", ",", "").Replace(strings.ToLower(heading[1])))
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchors, link[2]) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

func TestEveryCommandAndFlagIsInTheDocs(t *testing.T) {
	page := pages(t)["../docs/commands.md"]
	var visit func(command ...string)
	visit = func(command ...string) {
		help := run(t, append(command, "--help")...)
		for _, flag := range regexp.MustCompile(`(?m)^      (--[a-z-]+)`).FindAllStringSubmatch(help, -1) {
			if !strings.Contains(page, flag[1]) {
				t.Errorf("docs/commands.md lacks %v %s", command, flag[1])
			}
		}
		_, listing, _ := strings.Cut(help, "Available Commands:")
		listing, _, _ = strings.Cut(listing, "\n\n")
		for _, sub := range regexp.MustCompile(`(?m)^  (\w+)`).FindAllStringSubmatch(listing, -1) {
			if sub[1] != "help" && !regexp.MustCompile("[` ]"+sub[1]+"[` ]").MatchString(page) {
				t.Errorf("docs/commands.md lacks %v %s", command, sub[1])
			} else if sub[1] != "completion" {
				visit(append(slices.Clone(command), sub[1])...)
			}
		}
	}
	visit()
}

func TestTheDockerfileHasThisVersion(t *testing.T) {
	dockerfile, err := os.ReadFile("../Dockerfile")
	if want := "ARG VERSION=" + strings.Fields(run(t, "version"))[1] + "\n"; err != nil || !strings.Contains(string(dockerfile), want) {
		t.Errorf("it lacks %q (%v)", want, err)
	}
}

func TestThePullRequestScript(t *testing.T) {
	_, script, _ := strings.Cut(pages(t)["../docs/day-two.md"], "## In a pull request")
	script = regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(script)[1]
	bin, repository := t.TempDir(), t.TempDir()
	if output, err := exec.Command("go", "build", "-o", bin, "../cmd/render").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	write(t, repository, read(t, "../examples/metal"))
	shell := func(script string) error {
		command := exec.Command("sh", "-c", script)
		command.Dir, command.Env = repository, []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "BASE=HEAD", "TMPDIR=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
		output, err := command.CombinedOutput()
		t.Logf("%s\n%.500s", script, output)
		return err
	}
	const commit, render = "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm a && ", "render --config cluster.yaml --out review --review"
	for _, step := range []struct{ change, comment string }{
		{"git init -q && " + commit + render, "Machines to create"},
		{"rm comment.md && " + commit + "echo 'network: {kubeProxy: nftables}' >>cluster.yaml", ""},
		{render, "restart:** DaemonSet kube-system/kube-proxy"},
		{"sed -i.old 's/kubeProxy: nftables/clusterDomain: a.test/' cluster.yaml && " + render + " --allow cluster-domain", "--allow cluster-domain"},
	} {
		if err := shell(step.change); err != nil {
			t.Fatal(err)
		}
		err := shell(script)
		if comment := read(t, repository)["comment.md"]; (err != nil) != (step.comment == "") || !strings.Contains(comment, step.comment) {
			t.Errorf("after %s: got %v, and the comment:\n%s", step.change, err, comment)
		}
	}
}
