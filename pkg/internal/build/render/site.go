package render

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
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// addSite adds what a site without internet needs: its proxy, CAs and registry credentials.
func (n *node) addSite() {
	cfg := n.tree.cluster.Config
	environment := n.proxyVariables()
	if len(cfg.Images.Credentials) > 0 {
		credentials, file := n.dockerCredentials(), path.Join(paths.RegistryCredentials, "config.json")
		n.addSecretFile(file, credentials)
		n.addSecretFile("/var/lib/kubelet/config.json", credentials)
		environment += machine.Variable("DOCKER_CONFIG", paths.RegistryCredentials) + machine.Variable("REGISTRY_AUTH_FILE", file)
	}
	if environment != "" {
		n.addSecretFile(paths.Environment, environment)
		for _, unit := range n.fetchers() {
			n.addDropin(unit, "20-environment.conf", "[Service]\nEnvironmentFile="+paths.Environment+"\n")
		}
	}
	count := 0
	for _, text := range cfg.TrustedCAs {
		for _, ca := range config.Certificates(text) { // one to a file, which some OSes insist on
			count++
			name := fmt.Sprintf("%s/render-%d%s", n.OS.TrustDir, count, n.OS.TrustSuffix)
			n.model.Files = append(n.model.Files, machine.File{Path: name, Mode: 0o644, Data: []byte(ca), Secret: text.IsSecret()})
		}
	}
	if count > 0 {
		n.addUnit("node/render-trust.service", nil)
		for _, unit := range n.fetchers() {
			n.addDropin(unit, "20-trust.conf", "[Unit]\nWants=render-trust.service\nAfter=render-trust.service\n")
		}
	}
}

// fetchers returns the units that reach for images, downloads or updates.
func (n *node) fetchers() []string {
	units := append([]string{"containerd.service"}, n.OS.Updaters...)
	if n.OS.RunnerUnit != "" {
		units = append(units, n.OS.RunnerUnit)
	}
	for _, u := range n.model.Units {
		if u.Name == "kubelet.service" || u.Name == "kubelet-download.service" || u.Name == "render-packages.service" || strings.Contains(u.Contents, n.Run()) {
			units = append(units, u.Name)
		}
	}
	return units
}

// proxyVariables sets each in both cases: curl and apt read only the lower, and some others only the upper.
func (n *node) proxyVariables() string {
	proxy, conceal := n.tree.cluster.Config.Proxy, n.tree.keys.IsPlaceholders()
	if !proxy.IsSet() {
		return ""
	}
	var lines strings.Builder
	for _, v := range [][2]string{
		{"HTTP_PROXY", config.ProxyURL(proxy.HTTP, conceal)}, {"HTTPS_PROXY", config.ProxyURL(proxy.HTTPS, conceal)}, {"NO_PROXY", strings.Join(n.noProxy(), ",")},
	} {
		if v[1] != "" {
			lines.WriteString(machine.Variable(v[0], v[1]) + machine.Variable(strings.ToLower(v[0]), v[1]))
		}
	}
	return lines.String()
}

// noProxy adds all of the cluster that a node's programs dial. Other workers are not
// among that, and listing them would have each new one change every machine.
func (n *node) noProxy() []string {
	c := n.tree.cluster
	all := slices.Concat(c.Config.Proxy.Exceptions(),
		[]string{"localhost", "127.0.0.1", "::1", "169.254.169.254", ".svc", "." + string(c.ClusterDomain), c.Endpoint.Host, c.ConfigServer},
		record.Strings(c.PodCIDR), record.Strings(c.ServiceCIDR))
	for _, node := range slices.Concat(c.ControlPlaneNodes, c.Etcd, []record.Node{n.Node}) {
		if len(node.Addresses) > 0 {
			all = append(append(all, node.Name), record.Strings(node.Addresses)...)
		}
	}
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(all, func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

type registryAuth struct {
	Auth string `json:"auth"`
}

func (n *node) auth(c config.Credential) registryAuth {
	if n.tree.keys.IsPlaceholders() {
		return registryAuth{"(secret)"}
	}
	return registryAuth{base64.StdEncoding.EncodeToString([]byte(c.Username.Line() + ":" + c.Password.Line()))}
}

// Docker Hub goes by another name in each program's config.
const dockerHub = "docker.io"

func (n *node) dockerCredentials() string {
	auths := map[string]registryAuth{}
	for _, c := range n.tree.cluster.Config.Images.Credentials {
		if auths[c.Registry] = n.auth(c); c.Registry == dockerHub {
			auths["https://index.docker.io/v1/"] = n.auth(c)
		}
	}
	text, err := json.MarshalIndent(map[string]map[string]registryAuth{"auths": auths}, "", "  ")
	n.fail(err)
	return string(text) + "\n"
}

// containerdCredentials are for the pause image, which containerd pulls without asking the kubelet.
func (n *node) containerdCredentials() settings.Values {
	type entry struct {
		Auth registryAuth `json:"auth"`
	}
	configs := map[string]entry{}
	for _, c := range n.tree.cluster.Config.Images.Credentials {
		if c.Registry == dockerHub {
			c.Registry = "registry-1.docker.io"
		}
		configs[c.Registry] = entry{n.auth(c)}
	}
	if len(configs) == 0 {
		return nil
	}
	text, err := json.Marshal(map[string]map[string]entry{"configs": configs})
	n.fail(err)
	return settings.Values{"registry": text}
}
