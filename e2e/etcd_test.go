package e2e

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/tools"
)

func TestPointersAndDedicatedEtcd(t *testing.T) {
	top := fmt.Sprintf(`delivery: {url: "https://%s:22623"}
etcd:
  disk: %s
  backup: {every: 10s, keep: 2}
  nodes: [{name: e0, address: %s}, {name: e1, address: %s}, {name: e2, address: %s}]`,
		lab.Endpoint, lab.Disk, lab.Address(30), lab.Address(31), lab.Address(32))
	c := newCluster(t, shape{cpNodes: 1, workers: 2, pointers: true, ubuntu: true, top: top})
	if c == nil {
		return
	}
	var members []*lab.Node
	for i := range 3 {
		member := c.NewNode(fmt.Sprint("e", i), 30+i, fmt.Sprintf("pointers/e%d.ign", i))
		member.AddDisk()
		member.Preload(c.RendererImage)
		members = append(members, member)
	}
	byIgnition := append(slices.Clone(members), c.workers[0])
	for _, n := range byIgnition {
		n.Start()
	}
	c.workers[1].PowerOn()
	c.cpNodes[0].PowerOn()
	for _, n := range byIgnition {
		eventually(t, time.Minute, "Ignition on "+n.Name+" is retrying", func() error {
			return contains(n.Console(), "attempt #4")
		})
	}
	server := startProcess(t, "render serve",
		exec.Command(tools.Renderer(t), "serve", "--assets", c.Output.Dir, "--listen", lab.Endpoint+":22623"))
	for _, n := range byIgnition {
		n.AwaitBoot()
	}
	c.awaitWorking() // the workload's server is on the worker that cloud-init set up
	c.Logf("render serve said:\n%s", strings.Join(server.lines(t), "\n"))
	tools.Check(t, contains(c.workers[1].Must("cloud-init", "status", "--long"), "DataSourceNoCloud"))

	// A disk that is not blank is kept as it is.
	describeDisk := func() string {
		source := members[0].Must("findmnt", "--noheadings", "--output", "SOURCE", "/var/lib/etcd")
		return source + members[0].Must("blkid", "--probe", lab.Disk)
	}
	uuid := describeDisk()
	members[0].PowerCut()
	members[0].PowerOn()
	eventually(t, patience, "e0 is back on its disk", func() error {
		_, err := members[0].Run("curl", "--fail", "--silent", "http://127.0.0.1:2381/readyz")
		return err
	})
	if again := describeDisk(); again != uuid || !strings.HasPrefix(uuid, lab.Disk) {
		t.Errorf("the disk was %s, and is %s", uuid, again)
	}
	c.restoreBackup(members)
}

func (c *cluster) restoreBackup(members []*lab.Node) {
	snapshots := func() []string {
		names, _ := filepath.Glob(members[1].Path("/var/lib/etcd-backup/etcd-*.db"))
		return names
	}
	// The API server has a connection to etcd for each resource, and finds each broken one only by a write that fails.
	write := func(args ...string) {
		eventually(c.t, patience, "a write is in, though a member has lost its power", func() error {
			_, err := c.kubectl(args...)
			return err
		})
	}
	write("create", "secret", "generic", "before", "--from-literal", "text=kept")
	known := snapshots()
	var snapshot string
	eventually(c.t, patience, "the timer has replaced its two snapshots", func() error {
		now := snapshots()
		if len(now) != 2 || slices.Contains(known, now[0]) {
			return fmt.Errorf("there are %v", now)
		}
		snapshot = now[1]
		return nil
	})
	for _, m := range members {
		tools.Copy(c.t, snapshot, m.Path("/var/lib/etcd-backup/restore.db"))
	}
	write("delete", "secret", "before")
	write("create", "secret", "generic", "after")

	for _, heading := range []string{"Stop etcd", "Restore the snapshot"} {
		for _, m := range members {
			m.Must("sh", "-ec", docsBlock(c.t, "how-to/restore.md", heading))
		}
	}
	c.cpNodes[0].PowerCut() // the last step is a reboot
	restored := time.Now()
	c.cpNodes[0].PowerOn()
	eventually(c.t, patience, "the control plane is back on the restored data", func() error {
		return c.planeUp(restored)
	})
	secrets := c.mustKubectl("get", "secrets", "-o", "jsonpath={.items[*].metadata.name} {.items[*].data.text}")
	if secrets != "before a2VwdA==" {
		c.t.Errorf("the Secrets are %q, want only the one from before the snapshot", secrets)
	}
	c.awaitControllers()
	c.awaitTraffic()
}

// Also what a site adds: a proxy, awkward text, an audit log, and the first control-plane node as the config server.
func TestExternalEtcdBehindAProxy(t *testing.T) {
	const password, argument = `p%w $HOME "q" 'r' ${s} %n`, `--provider-id=a%n%% $HOME ${x} "b" 'c' \d;`
	c := newCluster(t, shape{
		cpNodes: 1, workers: 1, pointers: true,
		controlPlane: "  apiServer: {audit: {enabled: true}, " +
			"oidc: {issuerURL: 'https://id.test', clientID: lab, ca: {file: ca.crt}}}\n" +
			fmt.Sprintf("  kubelet: {extraArgs: [%q]}", argument),
		top: fmt.Sprintf(`delivery: {url: "https://%s:22623", firstMaster: true}
proxy: {http: {secretFile: proxy.txt}, https: {secretFile: proxy.txt}}
trustedCAs: [{file: ca.crt}]
images: {credentials: [{registry: registry.test, username: nodes, password: secret}]}
etcd:
  external:
    endpoints: ["https://%s:2379"]
    ca: {file: ca.crt}
    cert: {file: client.crt}
    key: {secretFile: client.key}`, lab.Address(10), lab.Endpoint),
		files: func() map[string]string {
			// The user's etcd and certificates are those of another cluster, on the lab's gateway.
			config := "{apiVersion: renderer/v1, kind: ClusterConfig, name: theirs, kubernetes: '1.34', " +
				"controlPlane: {nodes: [{name: theirs, address: " + lab.Endpoint + "}]}}"
			theirs := rendered.Render(t, map[string]string{"cluster.yaml": config})
			root := theirs.Unpack(t, "theirs")
			startPod(t, tools.Release134, filepath.Join(root, "etc/kubernetes/manifests/etcd.yaml"), root)
			keys := rendered.Files(t, theirs.Path("tls/kube-apiserver"))
			return map[string]string{
				"ca.crt":     keys["etcd-ca.crt"],
				"client.crt": keys["apiserver-etcd-client.crt"],
				"client.key": keys["apiserver-etcd-client.key"],
				"proxy.txt":  "http://ops:" + password + "@" + lab.Endpoint + ":3128\n",
			}
		},
	})
	if c == nil {
		return
	}
	sentTo, m := c.Proxy(), c.cpNodes[0]
	c.workers[0].Start()
	m.PowerOn()
	c.workers[0].AwaitBoot()
	c.awaitWorking()

	c.mustKubectl("run", "pull", "--image", "registry.test/absent")
	_, _ = m.Run("docker", "pull", "docker.test/absent") // the proxy refuses it
	eventually(t, patience, "curl, containerd and Docker have each given the proxy its password", func() (err error) {
		for _, host := range []string{"files.test", "registry.test", "docker.test"} {
			if got := sentTo(host); got != "ops:"+password {
				err = errors.Join(err, fmt.Errorf("for %s it got %q", host, got))
			}
		}
		return err
	})
	process := "/proc/" + m.Must("systemctl", "show", "--value", "--property=MainPID", "kubelet")
	tools.Check(t, contains(m.Must("cat", process+"/cmdline"), "\x00"+argument+"\x00"))
	tools.Check(t, contains(m.Must("cat", process+"/environ"),
		`HTTPS_PROXY=http://ops:p%25w%20$HOME%20%22q%22%20'r'%20$%7Bs%7D%20%25n@`))
	tools.Check(t, contains(m.Must("cat", "/var/log/kubernetes/audit/audit.log"), `"name":"pull"`))
	if pods := m.Must("ls", "/etc/kubernetes/manifests"); pods != "" {
		t.Errorf("the control-plane node runs %s", pods)
	}
}
