package e2e

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

// newPlainHost returns a running host with the renderer's image and, in /var/site, the
// minimal example at its own address.
func newPlainHost(t *testing.T) (*cluster, *lab.Node) {
	l := lab.New(t, tools.Release134)
	if l == nil {
		return nil, nil
	}
	minimal, err := os.ReadFile("../examples/minimal/cluster.yaml")
	tools.Check(t, err)
	config := strings.NewReplacer(
		"198.51.100.10", lab.Address(10),
		`"1.34"`, tools.Release134.Kubernetes,
		"solo-1", "m0",
	).Replace(string(minimal))
	l.Render(map[string]string{"cluster.yaml": config}, "") // only to learn which images to preload
	host := l.NewPlainHost("plain", 10)
	host.Preload(l.RendererImage)
	sandbox.Run(t, "cp", "--recursive", l.Output.Source, host.Path("/var/site"))
	host.PowerOn()
	host.Must("systemctl", "start", "docker")
	host.Must("sh", "-c", "docker tag $(docker images --quiet renderer) renderer")
	return &cluster{Lab: l, shape: shape{release: tools.Release134}, t: t, cpNodes: []*lab.Node{host}}, host
}

func TestCoreTheReadmesDockerLine(t *testing.T) {
	c, host := newPlainHost(t)
	if c == nil {
		return
	}
	host.Must("sh", "-ec", "chown -R 4242 /var/site && chmod -R a+rX /var/site")
	group := strings.Split(host.Must("getent", "group", "docker"), ":")[2]
	host.Must("setpriv", "--reuid=4242", "--regid=4242", "--groups="+group, "sh", "-ec",
		"cd /var/site\n"+docsBlock(t, "../README.md", "from the directory that holds"))
	c.want(host.Must("sh", "-ec", "cd /var/site/assets && sha256sum -c SHA256SUMS && stat -c %u:%a auth/kubeconfig"),
		"machines/m0.ign: OK", "4242:600")
}

func TestPlainHost(t *testing.T) {
	c, host := newPlainHost(t)
	if c == nil {
		return
	}
	other := c.Output
	t.Log(host.Must("sh", "-ec", "cd /var/site\n"+strings.ReplaceAll(docsBlock(t, "how-to/running-hosts.md", "# "), "solo-1", "m0")))
	c.Output.Dir = host.Path("/var/site/assets")
	c.config = restConfig(t, c.Output.Path("auth/kubeconfig"))
	eventually(t, patience, "the bootstrap unit has finished", func() error {
		return contains(bootstrapLog(host), "is up")
	})
	c.reportHandOver()
	eventually(t, patience, "a workload is created", func() error {
		_, err := c.kubectl("run", "hello", "--image", lab.Busybox, "--", "busybox", "sh", "-c",
			"until busybox nslookup kubernetes.default.svc.cluster.local; do busybox sleep 1; done; "+
				"echo resolved; busybox sleep infinity")
		return err
	})
	eventually(t, patience, "it runs, and has DNS", func() error { return c.expect("resolved", "logs", "hello") })

	again := host.Must("render", "install", "--from", "/var/site/assets/machines/m0.ign")
	tools.Check(t, contains(again, "0 files written"))
	tools.Copy(t, other.Path("machines/m0.ign"), host.Path("/var/other.ign"))
	output, _ := host.Run("render", "install", "--from", "/var/other.ign")
	tools.Check(t, contains(output, "belongs to another cluster"))
	sandbox.Run(t, "cp", "--recursive", other.Dir, host.Path("/var/other"))
	output, _ = host.Run("render", "start", "--assets", "/var/other")
	tools.Check(t, contains(output, "another CA"))
	c.cutPowerToControlPlane()
}

func TestStartThatCannotFinish(t *testing.T) {
	const missing = "/etc/kubernetes/pki/kube-scheduler/missing.yaml" // a render only warns of it
	c := newCluster(t, shape{cpNodes: 1, controlPlane: "  scheduler: {extraArgs: [--config=" + missing + "]}"})
	if c == nil {
		return
	}
	m := c.cpNodes[0]
	m.PowerOn()
	eventually(t, patience, "render start is stuck", func() error { return contains(bootstrapLog(m), "step 4 of") })
	m.Must("systemctl", "stop", "render-bootstrap")
	start := m.Command("render", "start", "--assets", "/var/lib/render/assets", "--timeout", "20s")
	output, _ := start.CombinedOutput()
	last := string(output[bytes.LastIndex(output, []byte("error: gave up"))+1:])
	namesCause := strings.Contains(last, "bootstrap-kube-scheduler") && strings.Contains(last, missing)
	if status := start.ProcessState.ExitCode(); status != 3 || !namesCause {
		t.Errorf("want exit status 3, and the pod and its error at the end; got %d:\n%s", status, output)
	}
	tools.Check(t, c.write()) // the bootstrap API server is still up

	c.Logf("damaging the config")
	m.Must("sh", "-c", "echo 'nonsense: 1' >>/etc/render/cluster.yaml")
	_, _ = m.Run("systemctl", "start", "render-bootstrap") // fails
	time.Sleep(20 * time.Second)                           // four times the pause between restarts
	state, _ := m.Run("systemctl", "is-failed", "render-bootstrap")
	if tries := strings.Count(bootstrapLog(m), "nonsense: unknown key"); tries != 1 || state != "failed" {
		t.Errorf("on bad input the unit tried %d times, and is %s", tries, state)
	}

	c.Logf("fixing it")
	m.Must("sed", "-i", "/nonsense/d; s|--config="+missing+"|--v=1|", "/etc/render/cluster.yaml")
	m.Must("systemctl", "start", "--no-block", "render-bootstrap")
	c.awaitWorking()
}
