package cli_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"
	"sigs.k8s.io/yaml"
)

// randomCluster is a valid config, and what a test has to know of it.
type randomCluster struct {
	config    string
	line      string              // free text with no line break
	text      string              // free text that may have line breaks and control characters
	addresses map[string][]string // by node
}

func newRandomCluster(random *rand.Rand, number int) randomCluster {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	c := randomCluster{line: pick("a", "no", "010", "1e3", "~", "-", "*"), addresses: map[string][]string{}}
	for range 1 + random.IntN(5) {
		c.line += pick(" ", "#", ": ", `"`, "'", `\`, "$HOME", "$(A)", "$$", "%n", "{{ x }}",
			"é", "\U0001F600", "<&>", ";", "`", "=", ",", "\u00a0")
	}
	c.text = c.line + pick("", "\n", "\t", "\r\n  x\n\n", "\x7f", "\u2028", "\u0085")
	quoted := func(text string) string {
		return strings.ReplaceAll(string(must(json.Marshal(text))), "\x7f", `\u007f`)
	}
	text := strings.ReplaceAll(quoted(c.text), "\u0085", `\u0085`)

	// The platform and the IP families go round, so that a few dozen clusters have every pair.
	families := [][]int{{0}, {1}, {0, 1}, {1, 0}}[number/4%4]
	inFamilies := func(both ...string) (values []string) {
		for _, family := range families {
			values = append(values, both[family])
		}
		return values
	}
	list := func(values []string) string { return string(must(json.Marshal(values))) }
	nodes := func(prefix string, count int) (text string) {
		for i := range count {
			name := fmt.Sprint(prefix, i, pick("", ".example.test"))
			n := 10 + len(c.addresses)
			c.addresses[name] = inFamilies(fmt.Sprint("192.0.2.", n), fmt.Sprint("2001:db8::", n))
			text += fmt.Sprintf("{name: %s, address: %s, os: %s},", name, list(c.addresses[name]), pick(systems...))
		}
		return "[" + text + "]"
	}
	site := []struct{ platform, settings string }{
		{"metal", ""},
		{"{libvirt: {}}", "libvirt: {image: /a.qcow2}"},
		{
			"{aws: {region: us-east-1, subnets: {us-east-1a: subnet-a}}}",
			"aws: {image: ami-1, instanceType: m6i.large, securityGroups: sg-1}",
		},
		{
			"{azure: {location: westeurope, subscriptionID: &id 01234567-89ab-cdef-0123-456789abcdef, " +
				"tenantID: *id, clientID: *id, resourceGroup: a, vnet: a, subnet: a}}",
			"azure: {vmSize: Standard_D2s_v5, image: a:b:c:d, tags: {text: " + quoted(c.line) + "}}",
		},
	}[number%4]
	manager := ""
	if isAzureWithIPv6 := number%4 == 3 && slices.Contains(families, 1); isAzureWithIPv6 {
		manager = ", managedBy: external"
	}
	c.config = strings.NewReplacer(
		"MANAGER", manager,
		"NAME", pick("demo", "no", "010", "1e3"),
		"VERSION", fmt.Sprint("1.", 33+number%5),
		"PLATFORM", site.platform,
		"BLOCK", site.settings,
		"ENDPOINT", pick("API.example.test", "a.test:443", "198.51.100.1", "[2001:db8:1::1]:8443"),
		"HOSTING", pick("static", "self-hosted"),
		"PODS", list(inFamilies("10.2.0.0/16", "fd00:2::/56")),
		"SERVICES", list(inFamilies("10.3.5.64/26", "fd00:3::/112")),
		"CONTROL_PLANE", nodes("m", 1+2*random.IntN(2)),
		"MEMBERS", nodes("e", []int{0, 0, 1, 3}[random.IntN(4)]),
		"WORKERS", nodes("w", random.IntN(2)),
		"SYSTEM", pick(systems...),
		"TEXT", text,
		"LINE", quoted(c.line),
		"DROPIN", quoted("# "+c.line+"."),
		"ISSUER", quoted("--service-account-issuer="+c.line),
		"PROVIDER", quoted("--provider-id="+c.line),
	).Replace(`apiVersion: renderer/v1
kind: ClusterConfig
name: NAME
kubernetes: VERSION
platform: PLATFORM
api: {endpoint: "ENDPOINT"}
delivery: {url: "https://config.test"}
network: {podCIDR: PODS, serviceCIDR: SERVICES}
controlPlane:
  hosting: HOSTING
  nodes: CONTROL_PLANE
  apiServer: {extraArgs: [ISSUER], oidc: {issuerURL: "https://id.test", clientID: LINE}}
etcd: {nodes: MEMBERS}
pools: [{name: p, os: SYSTEM, nodes: WORKERS, replicas: 1MANAGER}]
images: {credentials: [{registry: r.test, username: a, password: LINE}]}
machineDefaults:
  files: [{path: /etc/text, contents: TEXT}]
  units: [{name: a.service, dropins: [{name: a.conf, contents: DROPIN}]}]
  kubelet: {providerID: TEXT, extraArgs: [PROVIDER]}
  containerd: {text: TEXT}
  BLOCK
`)
	return c
}

func TestRandomClusters(t *testing.T) {
	for number := range 48 {
		t.Run(fmt.Sprint(number), func(t *testing.T) {
			t.Parallel()
			c := newRandomCluster(rand.New(rand.NewPCG(6, uint64(number))), number)
			defer func() {
				if t.Failed() {
					t.Log(c.config)
				}
			}()
			p := newProject(t, c.config)
			p.render(0)
			output := p.files("out")
			machines := map[string]map[string]string{}
			for name := range p.files("out/machines") {
				machines[strings.TrimSuffix(name, path.Ext(name))] = p.anyMachine(name)
			}
			for name, text := range output {
				dir, _, _ := strings.Cut(name, "/")
				holdsObjects := slices.Contains([]string{"manifests", "bootstrap-manifests", "pools"}, dir)
				if holdsObjects && path.Ext(name) == ".yaml" {
					c.checkObject(p, name, text)
				}
			}
			for _, files := range machines {
				c.checkText(p, files)
			}
			c.checkConnections(p, output, machines)
		})
	}
}

var strictly = serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()

// checkObject leaves the fields of Cluster API's kinds to the lab, which has their CRDs.
func (c randomCluster) checkObject(p project, name, text string) {
	_, _, err := strictly.Decode([]byte(text), nil, nil)
	if runtime.IsNotRegisteredError(err) && strings.HasPrefix(name, "pools/") {
		custom := &unstructured.Unstructured{}
		err = yaml.UnmarshalStrict([]byte(text), custom)
		if custom.GetName() == "" {
			p.t.Errorf("%s has no name that is text", name)
		}
		tag := field(custom, "spec.template.spec.additionalTags.text")
		if custom.GetKind() == "AzureMachineTemplate" && tag != c.line {
			p.t.Errorf("the tag is %q", tag)
		}
	}
	if err != nil {
		p.t.Errorf("%s: %v", name, err)
	}
}

// checkText reads each free text back as its consumer would.
func (c randomCluster) checkText(p project, files map[string]string) {
	var kubelet kubeletconfig.KubeletConfiguration
	p.check(yaml.UnmarshalStrict([]byte(files["/etc/kubernetes/kubelet.yaml"]), &kubelet))
	var containerd struct {
		Plugins map[string]struct{ Text string }
	}
	p.check(toml.Unmarshal([]byte(files["/etc/containerd/config.toml"]), &containerd))
	var docker struct {
		Auths map[string]struct{ Auth []byte }
	}
	p.check(json.Unmarshal([]byte(files["/var/lib/kubelet/config.json"]), &docker))
	got := []string{
		files["/etc/text"], kubelet.ProviderID, containerd.Plugins["io.containerd.grpc.v1.cri"].Text,
		string(docker.Auths["r.test"].Auth), files["a.service.d/a.conf"], lastExecWord(files["kubelet.service"]),
	}
	want := []string{c.text, c.text, c.text, "a:" + c.line, "# " + c.line + ".", "--provider-id=" + c.line}
	if pod := apiServerPod(files); pod != "" {
		asKubelet := regexp.MustCompile(`\$\$|\$\(\w+\)`) // it drops one $ of two, and would fill in a variable
		for _, flag := range []string{"service-account-issuer", "oidc-client-id"} {
			got = append(got, asKubelet.ReplaceAllString(p.flags(pod)[flag], "$$"))
			want = append(want, c.line)
		}
	}
	if !slices.Equal(got, want) {
		p.t.Errorf("got  %q\nwant %q", got, want)
	}
}

// lastExecWord reads the kubelet's last argument by systemd's rules.
func lastExecWord(service string) string {
	command, _, _ := strings.Cut(service, "\nRestart=")
	word := command[strings.LastIndex(command, "\\\n  ")+4:]
	if inner, err := strconv.Unquote(word); err == nil {
		word = inner
	} else if strings.ContainsAny(word, ` "'\`) {
		return "<several words>"
	}
	return regexp.MustCompile(`\$(\$)|%(%)|[$%].`).ReplaceAllString(word, "$1$2")
}

func apiServerPod(files map[string]string) string {
	return cmp.Or(
		files["/etc/kubernetes/manifests/kube-apiserver.yaml"],
		files["/etc/render/bootstrap-pods/bootstrap-kube-apiserver.yaml"],
	)
}

// checkConnections has each client dial every server that may answer at its URL, with the files that their flags name.
func (c randomCluster) checkConnections(p project, output map[string]string, machines map[string]map[string]string) {
	const etcdPod = "/etc/kubernetes/manifests/etcd.yaml"
	side := func(files map[string]string, pod string, flags ...string) endpoint {
		values := p.flags(pod)
		return endpoint{files[values[flags[0]]], files[values[flags[1]]], files[values[flags[2]]]}
	}
	dial := func(from string, client endpoint, target string, server func(files map[string]string) (endpoint, bool)) {
		host := must(url.Parse(target)).Hostname()
		// A host that is no machine's address is a load balancer, which may lead to any server.
		isBalancer := !strings.Contains(fmt.Sprint(c.addresses, "127.0.0.1"), host)
		answers := 0
		for name, files := range machines {
			isLocal := host == "127.0.0.1" && name == from
			reached := isBalancer || isLocal || slices.Contains(c.addresses[name], host)
			serving, serves := server(files)
			if !serves || !reached {
				continue
			}
			answers++
			if err := handshake(client, serving, target); err != nil {
				p.t.Errorf("%s to %s at %s: %v", from, name, target, err)
			}
		}
		if answers == 0 {
			p.t.Errorf("nothing serves %s for %s", target, from)
		}
	}
	api := func(files map[string]string) (endpoint, bool) {
		if apiServerPod(files) == "" {
			return endpoint{}, false
		}
		return side(files, apiServerPod(files), "client-ca-file", "tls-cert-file", "tls-private-key-file"), true
	}
	etcd := func(prefix string) func(map[string]string) (endpoint, bool) {
		return func(files map[string]string) (endpoint, bool) {
			if files[etcdPod] == "" {
				return endpoint{}, false
			}
			return side(files, files[etcdPod], prefix+"trusted-ca-file", prefix+"cert-file", prefix+"key-file"), true
		}
	}
	everywhere := maps.Clone(machines)
	everywhere["the output"] = output
	for from, files := range everywhere {
		for name := range files {
			if strings.Contains(path.Base(name), "kubeconfig") {
				client, target := p.kubeconfig(files, name)
				dial(from, client, target, api)
			}
		}
		if pod := apiServerPod(files); pod != "" {
			for target := range strings.SplitSeq(p.flags(pod)["etcd-servers"], ",") {
				dial(from, side(files, pod, "etcd-cafile", "etcd-certfile", "etcd-keyfile"), target, etcd(""))
			}
		}
		if peer, isMember := etcd("peer-")(files); isMember {
			for member := range strings.SplitSeq(p.flags(files[etcdPod])["initial-cluster"], ",") {
				dial(from, peer, strings.Split(member, "=")[1], etcd("peer-"))
			}
		}
	}
}
