package e2e

import (
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

var (
	vip4 = lab.Address(9)
	vip6 = lab.Address6(9)
)

const (
	// vipLease is that of several control-plane nodes.
	vipLease = 6 * time.Second
	// failOverLimit is what the docs promise.
	failOverLimit = 10 * time.Second
)

// vipCluster has virtual IPs, and no load balancer.
type vipCluster struct {
	*cluster
	addresses []string
	// off is a control-plane node that has no power, or nil.
	off *lab.Node
}

// newVIPCluster returns a cluster that is working, or nil outside the sandbox.
func newVIPCluster(t *testing.T, s shape, addresses ...string) *vipCluster {
	c := newCluster(t, s)
	if c == nil {
		return nil
	}
	c.StopBalancer(lab.Endpoint)
	c.edit("cluster.yaml", "endpoint: "+lab.Endpoint, `vip: ["`+strings.Join(addresses, `", "`)+`"]`)
	c.rerender()
	c.powerOn()
	c.awaitWorking()
	return &vipCluster{cluster: c, addresses: addresses}
}

func TestVIPOnThreeNodes(t *testing.T) {
	c := newVIPCluster(t, shape{cpNodes: 3, workers: 1, dualStack: true}, vip4, vip6)
	if c == nil {
		return
	}
	c.checkNotUsedAsOwn()

	holder := c.awaitSteadyHolder()
	c.off = holder
	c.checkFailOver("a power cut", holder, holder.PowerCut)
	holder.PowerOn()
	c.off = nil
	eventually(t, patience, holder.Name+" serves again", func() error {
		c.holder()
		_, err := holder.Run("curl", "--silent", "--fail", "--insecure", "https://127.0.0.1:6443/readyz")
		return errors.Join(err, c.planeUp(time.Time{}))
	})

	holder = c.awaitSteadyHolder()
	c.checkFailOver("a partition", holder, func() { c.partition(holder, "--insert") })
	c.checkStays("the partition heals", func() { c.partition(holder, "--delete") })
	eventually(t, patience, "the partition is over", func() error { return c.planeUp(time.Time{}) })

	holder = c.awaitSteadyHolder()
	signal := func(name string) func() {
		return func() { holder.Must("systemctl", "kill", "--signal", name, "render-guard") }
	}
	c.checkFailOver("SIGSTOP", holder, signal("STOP"))
	c.checkStays("the guard goes on", signal("CONT"))

	holder = c.awaitSteadyHolder()
	const dropins = "/run/systemd/system/render-guard.service.d"
	holder.Must("sh", "-c", `mkdir -p $0 && printf '[Service]\nRestart=no\n' >$0/dead.conf`, dropins)
	holder.Must("systemctl", "daemon-reload")
	c.checkFailOver("SIGKILL", holder, func() { holder.KillUnit("render-guard.service") })
	c.checkStays("the guard starts again", func() { holder.Must("systemctl", "start", "render-guard") })

	holder = c.awaitSteadyHolder()
	c.checkFailOver("SIGTERM", holder, func() { holder.Must("systemctl", "stop", "render-guard") })
	c.checkStays("the guard starts again", func() { holder.Must("systemctl", "start", "render-guard") })

	c.cutPowerToControlPlane()
	c.awaitSteadyHolder()
	c.awaitTraffic()
}

func TestVIPOnOneNode(t *testing.T) {
	c := newVIPCluster(t, shape{cpNodes: 1, dualStack: true}, vip6, vip4)
	if c == nil {
		return
	}
	m := c.cpNodes[0]
	c.checkNotUsedAsOwn()
	relays := func() int {
		return strings.Count(m.Must("journalctl", "--no-pager", "--unit", "render-guard"), "relaying the virtual IP")
	}
	before := relays()
	c.breakAndUndo()
	if relays() == before {
		t.Error("the guard has relayed nothing to the bootstrap API server")
	}
	eventually(t, patience, "the relay has closed", func() error {
		if sockets := m.Must("ss", "--listening", "--tcp", "--numeric"); strings.Contains(sockets, vip4+":") {
			return errors.New(sockets)
		}
		return c.answers()
	})

	c.Logf("removing the addresses, as networkd would, and then the lease")
	m.Must("ip", "address", "delete", vip4+"/32", "dev", "eth0")
	m.Must("ip", "address", "delete", vip6+"/128", "dev", "eth0")
	eventually(t, failOverLimit, "the addresses are back", c.answers)
	c.checkStays("the lease is deleted", func() { c.mustKubectl("delete", "-n", "kube-system", "lease/render-vip") })
	c.mustKubectl("get", "-n", "kube-system", "lease/render-vip")

	c.cutPowerToControlPlane()
	c.awaitTraffic()
}

func TestVIPWithStaticHosting(t *testing.T) {
	if c := newVIPCluster(t, shape{cpNodes: 1, controlPlane: "  hosting: static"}, vip4); c != nil {
		c.cutPowerToControlPlane()
	}
}

// The steps are those of "Adding, changing and removing it" in docs/reference/virtual-ip.md.
func TestVIPAddedChangedAndRemoved(t *testing.T) {
	f := newFleet(t, fleetShape{cpNodes: 1, workers: 1})
	if f == nil {
		return
	}
	m := f.cpNodes[0]
	other := lab.Address(8)
	api := "endpoint: " + lab.Endpoint
	set := func(keys string) {
		f.edit("cluster.yaml", "api: {"+api+"}", "api: {"+keys+"}")
		f.rerender()
		api = keys
	}
	wantDialled := func(host string) {
		f.want(f.workers[0].Must("grep", "server:", "/var/lib/kubelet/kubeconfig"), "https://"+host+":")
	}
	keep := ", extraSANs: [" + lab.Endpoint + "]"

	set("vip: " + vip4 + keep)
	f.deploy(0)
	f.want(f.status(0), "Virtual IP: m0 holds "+vip4)
	wantDialled(vip4)

	set("vip: " + other + keep)
	f.want(f.deploy(2), "keep it in api.vip")
	set("vip: [" + other + ", " + vip4 + "]" + keep)
	f.apply(0) // by hand, though its endpoint is not there yet
	f.deploy(0)
	wantDialled(other)
	set("vip: " + other + keep)
	f.deploy(0, "--allow", "api-endpoint")
	if hasAddress(m, vip4) {
		t.Error("the former address is still there")
	}

	set("vip: " + other + ", endpoint: " + lab.Endpoint)
	f.deploy(0)
	wantDialled(lab.Endpoint)
	set("endpoint: " + lab.Endpoint)
	f.deploy(0, "--allow", "api-endpoint")
	if hasAddress(m, other) {
		t.Error("the address has outlasted its key")
	}
	f.awaitWorking()
	f.wantConverged()
}

func hasAddress(n *lab.Node, address string) bool {
	return n.Must("ip", "-oneline", "address", "show", "to", address) != ""
}

// holder returns the node that has any of the addresses, or nil. It fails the test if two have the same.
func (c *vipCluster) holder() *lab.Node {
	c.t.Helper()
	var found *lab.Node
	for _, address := range c.addresses {
		var first *lab.Node
		for _, n := range c.cpNodes {
			if n == c.off || !hasAddress(n, address) {
				continue
			}
			// The first is asked again, since the address may have moved between the two looks.
			if first != nil && hasAddress(first, address) {
				c.t.Fatalf("%s and %s both have %s", first.Name, n.Name, address)
			}
			first = n
			found = n
		}
	}
	return found
}

// answers reads from etcd through each address, on a new connection and with the certificate verified.
func (c *vipCluster) answers() error {
	for _, address := range c.addresses {
		config := rest.CopyConfig(c.config)
		config.Host = "https://" + net.JoinHostPort(address, "6443")
		config.Timeout = 2 * time.Second
		config.Dial = (&net.Dialer{Timeout: 250 * time.Millisecond}).DialContext
		config.NextProtos = []string{"http/1.1"}
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return closing{next} })
		namespaces := kubernetes.NewForConfigOrDie(config).CoreV1().Namespaces()
		if _, err := namespaces.Get(c.ctx(), "default", metav1.GetOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// awaitSteadyHolder returns a node that has had the addresses for longer than a lease, and that the lease names.
func (c *vipCluster) awaitSteadyHolder() *lab.Node {
	c.t.Helper()
	var holder *lab.Node
	var since time.Time
	eventually(c.t, patience, "one node keeps the addresses", func() error {
		if now := c.holder(); now == nil || now != holder {
			holder = now
			since = time.Now()
		}
		if time.Since(since) < vipLease {
			return errors.New("they have only just come or gone")
		}
		return errors.Join(c.answers(),
			c.expect(holder.Name, "get", "-n", "kube-system", "lease/render-vip", "-o", "jsonpath={..holderIdentity}"))
	})
	return holder
}

// checkFailOver wants the API back on another node in time. It sends nothing before the neighbour cache has the new
// holder, which can then only have come from an announcement.
func (c *vipCluster) checkFailOver(what string, former *lab.Node, cause func()) {
	c.t.Helper()
	began := time.Now()
	cause()
	eventually(c.t, patience, "after "+what+", another node has announced the addresses", func() error {
		holder := c.holder()
		if holder == nil || holder == former {
			return errors.New("no other node has them")
		}
		mac := holder.Must("cat", "/sys/class/net/eth0/address")
		var failures error
		for _, address := range c.addresses {
			failures = errors.Join(failures, contains(sandbox.Run(c.t, "ip", "neighbour", "show", address), mac))
		}
		return failures
	})
	eventually(c.t, patience, "the API answers there", c.answers)
	took := time.Since(began)
	c.Logf("FIGURE after %s of %s, the API is back on the virtual IP in %.1f s", what, former.Name, took.Seconds())
	if took > failOverLimit {
		c.t.Errorf("after %s, that is more than %s", what, failOverLimit)
	}
}

// checkStays wants no second holder for two leases, and the API there at the end.
func (c *vipCluster) checkStays(what string, cause func()) {
	c.t.Helper()
	before := c.holder()
	cause()
	for end := time.Now().Add(2 * vipLease); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		if now := c.holder(); now != nil && now != before {
			c.t.Errorf("as %s, %s takes the addresses", what, now.Name)
			before = now
		}
	}
	eventually(c.t, failOverLimit, "the API answers after "+what, c.answers)
}

// partition cuts a node off from the other control-plane nodes, and from nothing else.
func (c *vipCluster) partition(n *lab.Node, verb string) {
	for i, other := range c.cpNodes {
		if other != n {
			n.Must("iptables", "--table", "raw", verb, "PREROUTING", "--source", lab.Address(10+i), "--jump", "DROP")
			n.Must("iptables", "--table", "raw", verb, "OUTPUT", "--destination", lab.Address(10+i), "--jump", "DROP")
		}
	}
}

// checkNotUsedAsOwn starts the holder's kubelet and flannel again, so that they choose while the addresses are there.
func (c *vipCluster) checkNotUsedAsOwn() {
	holder := c.awaitSteadyHolder()
	holder.Must("systemctl", "restart", "kubelet")
	c.mustKubectl("delete", "pods", "-n", "kube-system", "-l", "k8s-app=flannel",
		"--field-selector", "spec.nodeName="+holder.Name, "--timeout", "2m")
	eventually(c.t, patience, "flannel runs again", func() error {
		return c.expect("true", "get", "pods", "-n", "kube-system", "-l", "k8s-app=flannel",
			"--field-selector", "spec.nodeName="+holder.Name, "-o", "jsonpath={..containerStatuses[0].ready}")
	})
	uses := c.mustKubectl("get", "nodes,endpointslices", "-o", "yaml") +
		holder.Must("ip", "route", "get", lab.Endpoint) + holder.Must("ip", "route", "get", lab.Address6(1))
	for _, address := range c.addresses {
		if slices.Contains(strings.Fields(uses), address) {
			c.t.Errorf("%s counts as a node's own:\n%s", address, uses)
		}
		c.want(holder.Must("ip", "-oneline", "address", "show", "to", address), "deprecated", "dynamic")
	}
	tools.Check(c.t, c.answers())
}
