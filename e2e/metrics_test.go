package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/e2e/lab"
	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/tools"
)

const bothMetrics = "metrics: {server: true, controlPlane: true}\n"

// From the first boot, with stacked etcd.
func TestMetrics(t *testing.T) {
	tools.MetricsServer(t)
	tools.Prometheus(t)
	c := newCluster(t, shape{cpNodes: 1, workers: 1, top: bothMetrics})
	if c == nil {
		return
	}
	c.powerOn()
	c.awaitWorking()
	c.awaitTop()
	c.wantNone(c.mustKubectl("get", "apiservice/v1beta1.metrics.k8s.io", "-o", "yaml"), "insecure")

	p := c.startPrometheus(string(c.Output.Read(t, "tls/kube-apiserver/ca.crt")))
	p.awaitTargets("guard/m0", "etcd/m0", "kube-apiserver/m0", "kube-controller-manager/m0", "kube-scheduler/m0")
	p.await(`render_guard_bootstrap_pod_active{program="kube-apiserver"} == 0`, "guard/m0")
	p.wantRefusals(lab.Address(10), 10271, 10272, 10273, 10274, 10275)

	c.Logf("a new certificate for metrics-server")
	served := c.metricsServerCertificate()
	c.shell(docsBlock(t, "how-to/metrics.md", "## Resource metrics"))
	eventually(t, patience, "metrics-server serves with another certificate", func() error {
		if c.metricsServerCertificate() == served {
			return errors.New("it has the first")
		}
		return nil
	})
	c.awaitTop()

	c.Logf("without etcd, and so without the API")
	m := c.cpNodes[0]
	m.Must("mv", "/etc/kubernetes/manifests/etcd.yaml", "/var/etcd.yaml")
	p.await(`up{job="etcd"} == 0`, "etcd/m0")
	p.await(`render_guard_bootstrap_pod_starts_total{program="kube-apiserver"} > 0`, "guard/m0")
	p.await(`min_over_time(up{job="guard"}[30s]) == 1 and on() max_over_time(up{job="etcd"}[80s]) == 0`, "guard/m0")
}

// On a running cluster, with etcd on a node of its own.
func TestMetricsOnAndOff(t *testing.T) {
	tools.MetricsServer(t)
	tools.Prometheus(t)
	f := newFleet(t, fleetShape{cpNodes: 1, workers: 1, etcdNodes: 1})
	if f == nil {
		return
	}
	on := []string{"controlPlane:\n", bothMetrics + "controlPlane:\n"}
	f.change(on...)
	images := slices.DeleteFunc(f.images(), func(name string) bool {
		return !strings.Contains(name, "metrics-server")
	})
	f.Import(f.release, images, f.nodes()...)
	f.deploy(0)
	f.awaitTop()
	cas := f.shell(docsBlock(t, "how-to/metrics.md", "### Dedicated etcd nodes") + "cat cas.crt")
	p := f.startPrometheus(cas)
	p.awaitTargets(
		"guard/m0", "guard/e0", "etcd/e0", "kube-apiserver/m0", "kube-controller-manager/m0", "kube-scheduler/m0")
	p.await("render_guard_etcd_backups", "guard/e0")
	p.wantRefusals(lab.Address(30), 10271, 10272)
	f.wantConverged()

	f.change(reversed(on)...)
	f.deploy(0)
	f.awaitControllers()
	kinds := "apiservices,deployments,secrets,services,endpoints,endpointslices"
	f.wantNone(f.mustKubectl("get", "-n", "kube-system", kinds, "-o", "name"), "metrics")
	for _, n := range slices.Concat(f.cpNodes, f.etcdNodes) {
		f.wantNone(n.Must("ss", "--listening", "--tcp", "--numeric"), ":10271")
	}
	f.wantConverged()
}

func (c *cluster) awaitTop() {
	c.t.Helper()
	eventually(c.t, patience, "kubectl top knows every node, and a pod", func() error {
		nodes, err := c.kubectl("top", "nodes")
		if err == nil && strings.Contains(nodes, "unknown") {
			err = errors.New(nodes)
		}
		return errors.Join(err, contains(nodes, "m0"), contains(nodes, "w0"),
			c.expect("coredns", "top", "pods", "-n", "kube-system"))
	})
}

// metricsServerCertificate returns the start of the one that metrics-server presents to a node that verifies it.
func (c *cluster) metricsServerCertificate() string {
	const name = "metrics-server.kube-system.svc"
	address := c.mustKubectl("get", "-n", "kube-system", "service/metrics-server", "-o", "jsonpath={.spec.clusterIP}")
	certs := c.cpNodes[0].Must("curl", "--silent", "--show-error", "--output", "/dev/null", "--write-out", "%{certs}",
		"--cacert", "/etc/kubernetes/pki/kubelet/ca.crt", "--resolve", name+":443:"+address, "https://"+name+"/livez")
	_, pem, found := strings.Cut(certs, "-----BEGIN CERTIFICATE-----")
	if !found {
		c.t.Fatalf("curl shows no certificate: %s", certs)
	}
	return pem[:64] // it has the serial number
}

// docsBlocks returns the blocks of a page that are in one language.
func docsBlocks(t *testing.T, page, language string) []string {
	text, err := os.ReadFile("../docs/" + page)
	tools.Check(t, err)
	blocks := strings.Split(string(text), "```"+language+"\n")[1:]
	for i := range blocks {
		blocks[i], _, _ = strings.Cut(blocks[i], "```")
	}
	return blocks
}

func (c *cluster) applyText(manifests string) {
	file := filepath.Join(c.t.TempDir(), "objects.yaml")
	rendered.Write(c.t, file, []byte(manifests), 0o644)
	c.mustKubectl("apply", "-f", file)
}

// prometheus is the real one, beside the nodes.
type prometheus struct {
	*cluster
	cas string
}

const prometheusAddress = "127.0.0.1:9090"

// startPrometheus uses the docs' bindings, scrape config and alerts. It gets as files what a pod would have.
func (c *cluster) startPrometheus(cas string) prometheus {
	c.mustKubectl("create", "namespace", "monitoring")
	c.mustKubectl("create", "serviceaccount", "-n", "monitoring", "prometheus")
	c.mustKubectl("create", "serviceaccount", "-n", "monitoring", "unbound")
	c.applyText(docsBlocks(c.t, "how-to/metrics.md", "yaml")[1])
	dir := c.t.TempDir()
	blocks := docsBlocks(c.t, "how-to/metrics.md", "yml")
	fromOutside := fmt.Sprintf("role: endpoints\n        api_server: %s\n        tls_config: {ca_file: ca.crt}\n"+
		"        authorization: {credentials_file: token}", c.config.Host)
	scrapes := strings.NewReplacer("/var/run/secrets/kubernetes.io/serviceaccount/", "", "role: endpoints", fromOutside)
	for name, text := range map[string]string{
		"ca.crt":    cas,
		"token":     c.tokenOf("prometheus"),
		"rules.yml": blocks[1],
		"prometheus.yml": "global: {scrape_interval: 5s, scrape_timeout: 5s}\nrule_files: [rules.yml]\n" +
			scrapes.Replace(blocks[0]),
	} {
		rendered.Write(c.t, filepath.Join(dir, name), []byte(text), 0o600)
	}
	program := filepath.Join(tools.Prometheus(c.t), "prometheus")
	command := exec.Command(program, "--web.listen-address", prometheusAddress)
	command.Dir = dir
	command.Env = []string{} // with no proxy
	startProcess(c.t, "prometheus", command)
	return prometheus{c, cas}
}

func (c *cluster) tokenOf(account string) string {
	return strings.TrimSpace(c.mustKubectl("create", "token", "-n", "monitoring", account))
}

// awaitTargets wants exactly these up, each as job/instance, and from each a metric that only its program has.
func (p prometheus) awaitTargets(targets ...string) {
	p.t.Helper()
	p.await("up == 1", targets...)
	p.await("up", targets...)
	for job, metric := range map[string]string{
		"guard":                   "render_guard_certificate_expiration_timestamp_seconds > time()",
		"etcd":                    "etcd_server_has_leader == 1",
		"kube-apiserver":          "apiserver_storage_objects",
		"kube-controller-manager": `leader_election_master_status{name="kube-controller-manager"}`,
		"kube-scheduler":          "scheduler_pending_pods",
	} {
		ofAnotherJob := func(target string) bool { return !strings.HasPrefix(target, job+"/") }
		p.await(metric, slices.DeleteFunc(slices.Clone(targets), ofAnotherJob)...)
	}
}

// await waits until a query has series of exactly these targets.
func (p prometheus) await(query string, targets ...string) {
	p.t.Helper()
	target := "http://" + prometheusAddress + "/api/v1/query?" + url.Values{"query": {query}}.Encode()
	eventually(p.t, patience, "Prometheus has "+query, func() error {
		response, err := http.Get(target)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		var answer struct {
			Data struct {
				Result []struct{ Metric map[string]string }
			}
		}
		if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
			return err
		}
		var got []string
		for _, series := range answer.Data.Result {
			got = append(got, series.Metric["job"]+"/"+series.Metric["instance"])
		}
		slices.Sort(got)
		if got := slices.Compact(got); !slices.Equal(got, slices.Sorted(slices.Values(targets))) {
			return fmt.Errorf("got it from %v, want %v", got, targets)
		}
		return nil
	})
}

func (p prometheus) wantRefusals(address string, ports ...int) {
	p.t.Helper()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(p.cas))
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	for authorization, want := range map[string]int{
		"":                               http.StatusUnauthorized,
		"Bearer not-a-token":             http.StatusUnauthorized,
		"Bearer " + p.tokenOf("unbound"): http.StatusForbidden,
	} {
		for _, port := range ports {
			target := fmt.Sprintf("https://%s:%d/metrics", address, port)
			request, err := http.NewRequestWithContext(p.ctx(), http.MethodGet, target, nil)
			tools.Check(p.t, err)
			request.Header.Set("Authorization", authorization)
			response, err := client.Do(request)
			tools.Check(p.t, err)
			_ = response.Body.Close()
			if response.StatusCode != want {
				p.t.Errorf("%s with %.20q: got %s, want %d", target, authorization, response.Status, want)
			}
		}
	}
}
