package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/tools"
)

// The methods in this file do what an operator does on their own machine.

// edit replaces text in an input, in pairs of old and new.
func (c *cluster) edit(file string, pairs ...string) {
	c.t.Helper()
	text := rendered.Files(c.t, c.Output.Source)[file]
	for i := 0; i < len(pairs); i += 2 {
		tools.Check(c.t, contains(text, pairs[i]))
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	rendered.Write(c.t, filepath.Join(c.Output.Source, file), []byte(text), 0o644)
}

// render runs the renderer, and returns all that it printed.
func (c *cluster) render(wantStatus int, args ...string) string {
	c.t.Helper()
	command := exec.Command(tools.Renderer(c.t), args...)
	output, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != wantStatus {
		c.t.Fatalf("render %v: exit status %d, want %d:\n%s", args, command.ProcessState.ExitCode(), wantStatus, output)
	}
	return string(output)
}

func (c *cluster) rerender() {
	c.t.Helper()
	c.render(0, "--config", c.Output.Source+"/cluster.yaml", "--out", c.Output.Dir)
	c.config = restConfig(c.t, c.Output.Path("auth/kubeconfig"))
}

func (c *cluster) apply(wantStatus int, more ...string) string {
	c.t.Helper()
	began := time.Now()
	output := c.render(wantStatus, append([]string{"apply", "--assets", c.Output.Dir, "--timeout", "8m"}, more...)...)
	c.Logf("render apply %v said, in %.0f s:\n%s", more, time.Since(began).Seconds(), output)
	return output
}

// install runs this checkout's renderer on a node, with that node's file.
func (c *cluster) install(n *lab.Node, more ...string) (string, error) {
	tools.Copy(c.t, tools.Renderer(c.t), n.Path("/var/render"))
	tools.Copy(c.t, c.Output.Path("machines/"+n.Name+".ign"), n.Path("/var/node.ign"))
	return n.Run(append([]string{"/var/render", "install", "--from", "/var/node.ign"}, more...)...)
}

func (c *cluster) mustInstall(n *lab.Node) {
	c.t.Helper()
	output, err := c.install(n)
	tools.Check(c.t, err)
	c.Logf("render install on %s said:\n%s", n.Name, output)
}

// shell runs a block of the docs beside assets/, with ssh leading into the lab's nodes.
func (c *cluster) shell(script string, variables ...string) string {
	c.t.Helper()
	workDir := filepath.Dir(c.Output.Dir)
	tools.Copy(c.t, tools.Renderer(c.t), workDir+"/render")
	preamble := `ssh() { case $1 in` + "\n"
	for _, n := range c.nodes() {
		enter := strings.Join(n.Command().Args, " ")
		preamble += fmt.Sprintf(`%s) %s sh -c "cd /var; sudo() { \"\$@\"; }; $2";;`+"\n", n.Name, enter)
	}
	command := exec.Command("sh", "-ec", preamble+"esac; }\n"+script)
	command.Dir = workDir
	command.Env = append(slices.Clone(variables), "HOME="+workDir, "KUBECONFIG="+c.Output.Path("auth/kubeconfig"),
		"PATH="+workDir+":"+filepath.Dir(c.release.Program(c.t, "kubectl"))+":"+os.Getenv("PATH"))
	output, err := command.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s\n%v:\n%s", script, err, output)
	}
	return string(output)
}

func (c *cluster) want(text string, parts ...string) {
	c.t.Helper()
	for _, part := range parts {
		if err := contains(text, part); err != nil {
			c.t.Error(err)
		}
	}
}

func (c *cluster) wantNone(text, part string) {
	c.t.Helper()
	if strings.Contains(text, part) {
		c.t.Errorf("%q is in:\n%s", part, text)
	}
}
