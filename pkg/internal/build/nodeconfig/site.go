package nodeconfig

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// kubeletCredentials is where the kubelet looks for registry logins.
const kubeletCredentials = "/var/lib/kubelet/config.json"

// addSite adds what a site without internet needs: its proxy, CAs and registry credentials. It comes last, since
// it amends every unit that fetches.
func (b *builder) addSite() {
	environment := b.proxyVariables()
	if len(b.Cluster.Config.Images.Credentials) > 0 {
		credentials := b.dockerCredentials()
		file := path.Join(paths.RegistryCredentials, "config.json")
		b.addSecretFile(file, credentials)
		b.addSecretFile(kubeletCredentials, credentials)
		environment += machine.Variable("DOCKER_CONFIG", paths.RegistryCredentials)
		environment += machine.Variable("REGISTRY_AUTH_FILE", file)
	}
	if environment != "" {
		b.addSecretFile(paths.Environment, environment)
		for _, unit := range b.fetchers {
			b.addDropin(unit, "20-environment.conf", "[Service]\nEnvironmentFile="+paths.Environment+"\n")
		}
	}
	b.addTrustedCAs()
}

func (b *builder) addTrustedCAs() {
	count := 0
	for _, text := range b.Cluster.Config.TrustedCAs {
		for _, ca := range config.Certificates(text) { // one to a file, which some OSes insist on
			count++
			name := fmt.Sprintf("%s/render-%d%s", b.host.OS.TrustDir, count, b.host.OS.TrustSuffix)
			b.add(machine.File{Path: name, Mode: 0o644, Data: []byte(ca), Secret: text.IsSecret()})
		}
	}
	if count == 0 {
		return
	}
	b.addUnit("node/render-trust.service", b.host)
	for _, unit := range b.fetchers {
		b.addDropin(unit, "20-trust.conf", "[Unit]\nWants=render-trust.service\nAfter=render-trust.service\n")
	}
}

// proxyVariables sets each in both cases: curl and apt read only the lower, and some others only the upper.
func (b *builder) proxyVariables() string {
	proxy := b.Cluster.Config.Proxy
	if !proxy.IsSet() {
		return ""
	}
	var lines strings.Builder
	set := func(name, value string) {
		if value != "" {
			lines.WriteString(machine.Variable(name, value))
			lines.WriteString(machine.Variable(strings.ToLower(name), value))
		}
	}
	conceal := b.keys.IsPlaceholders()
	set("HTTP_PROXY", config.ProxyURL(proxy.HTTP, conceal))
	set("HTTPS_PROXY", config.ProxyURL(proxy.HTTPS, conceal))
	set("NO_PROXY", strings.Join(b.noProxy(), ","))
	return lines.String()
}

// noProxy returns the user's exceptions, and all of the cluster that a node's programs dial. Other workers are not
// among that, and listing them would make each new one change every machine.
func (b *builder) noProxy() []string {
	c := b.Cluster
	all := slices.Concat(
		c.Config.Proxy.Exceptions(),
		[]string{"localhost", "127.0.0.1", "::1", "169.254.169.254"},
		[]string{".svc", "." + string(c.ClusterDomain), c.Endpoint.Host, c.ConfigServer},
		record.Strings(c.PodCIDR),
		record.Strings(c.ServiceCIDR),
	)
	for _, node := range slices.Concat(c.ControlPlaneNodes, c.Etcd, []record.Node{b.node.Node}) {
		if len(node.Addresses) > 0 {
			all = append(all, node.Name)
			all = append(all, record.Strings(node.Addresses)...)
		}
	}
	var distinct []string
	seen := map[string]bool{}
	for _, item := range all {
		if item != "" && !seen[item] {
			distinct = append(distinct, item)
		}
		seen[item] = true
	}
	return distinct
}

// dockerHub goes by another name in each program's config.
const dockerHub = "docker.io"

type registryAuth struct {
	Auth string `json:"auth"`
}

func (b *builder) registryAuth(c config.Credential) registryAuth {
	if b.keys.IsPlaceholders() {
		return registryAuth{"(secret)"}
	}
	return registryAuth{base64.StdEncoding.EncodeToString([]byte(c.Username.Line() + ":" + c.Password.Line()))}
}

func (b *builder) dockerCredentials() string {
	auths := map[string]registryAuth{}
	for _, credential := range b.Cluster.Config.Images.Credentials {
		auths[credential.Registry] = b.registryAuth(credential)
		if credential.Registry == dockerHub {
			auths["https://index.docker.io/v1/"] = b.registryAuth(credential)
		}
	}
	text, err := json.MarshalIndent(map[string]map[string]registryAuth{"auths": auths}, "", "  ")
	b.fail(err)
	return string(text) + "\n"
}
