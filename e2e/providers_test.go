package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/tools"
)

// provider is one of Cluster API's controllers, with the directory of its manifests in its module.
type provider struct {
	name, program, config string
	crds                  map[string]string
	// port is that of its webhooks. The next one has its health.
	port               int
	flags, environment []string
}

// installProviders runs each as a process, with its own webhooks and role, and the feature gates that the docs give it.
func (c *awsCluster) installProviders(providers ...provider) {
	certs := c.t.TempDir()
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("webhooks", []net.IP{net.ParseIP(awsNodeAddress)}, nil)
	tools.Check(c.t, err)
	rendered.Write(c.t, certs+"/tls.crt", certPEM, 0o644)
	rendered.Write(c.t, certs+"/tls.key", keyPEM, 0o600)
	for _, p := range providers {
		c.mustKubectl("create", "-f", p.writeManifests(c.t, certPEM))
		c.mustKubectl("create", "clusterrolebinding", p.name, "--clusterrole", p.name+"-manager-role", "--user", p.name)
	}
	c.mustKubectl("wait", "crds", "--all", "--for=condition=Established", "--timeout=2m")
	for _, p := range providers {
		health := fmt.Sprint("127.0.0.1:", p.port+1)
		command := exec.Command(p.program, p.flags...)
		command.Args = append(command.Args, p.featureGates(c.t),
			"--kubeconfig="+c.kubeconfigAs(p.name), "--webhook-cert-dir="+certs, fmt.Sprint("--webhook-port=", p.port),
			"--health-addr="+health, "--diagnostics-address=0")
		command.Env = append([]string{"HOME=" + c.t.TempDir()}, p.environment...)
		c.controllers = append(c.controllers, startProcess(c.t, p.name, command))
		eventually(c.t, patience, p.name+" is ready", func() error { return answers("http://" + health + "/readyz") })
	}
}

// writeManifests returns a directory with the provider's CRDs, webhooks and role.
func (p provider) writeManifests(t *testing.T, ca []byte) string {
	dir := t.TempDir()
	for name, text := range p.crds {
		rendered.Write(t, filepath.Join(dir, name), []byte(text), 0o644)
	}
	service := regexp.MustCompile(`service:\n.*\n.*\n +path: (.*)`)
	url := fmt.Sprintf("url: https://%s:%d$1\n    caBundle: %s",
		awsNodeAddress, p.port, base64.StdEncoding.EncodeToString(ca))
	for _, name := range []string{"webhook/manifests.yaml", "rbac/role.yaml"} {
		text := service.ReplaceAllString(p.read(t, name), url)
		text = strings.ReplaceAll(text, "\nmetadata:\n  name: ", "\nmetadata:\n  name: "+p.name+"-")
		rendered.Write(t, filepath.Join(dir, filepath.Base(name)), []byte(text), 0o644)
	}
	return dir
}

func (p provider) read(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(p.config, name))
	tools.Check(t, err)
	return string(text)
}

// featureGates returns the flag of the provider's own Deployment, filled in as clusterctl does in docs/reference/pools.md.
func (p provider) featureGates(t *testing.T) string {
	steps := docsBlock(t, "reference/pools.md", "## Install Cluster API")
	flag := regexp.MustCompile(`--feature-gates=[^"]+`).FindString(p.read(t, "manager/manager.yaml"))
	return os.Expand(flag, func(variable string) string {
		name, value, _ := strings.Cut(variable, ":=")
		if set := regexp.MustCompile(`\b` + name + `=(\S+)`).FindStringSubmatch(steps); set != nil {
			return set[1]
		}
		return value
	})
}

// kubeconfigAs returns the path of a kubeconfig for a user. Like a pod's, it does not depend on api.endpoint.
func (c *awsCluster) kubeconfigAs(user string) string {
	config, err := clientcmd.LoadFromFile(c.Output.Path("auth/kubeconfig"))
	tools.Check(c.t, err)
	current := config.Contexts[config.CurrentContext]
	config.AuthInfos[current.AuthInfo].Impersonate = user
	config.Clusters[current.Cluster].Server = "https://" + awsNodeAddress + ":6443"
	path := filepath.Join(c.t.TempDir(), "kubeconfig")
	tools.Check(c.t, clientcmd.WriteToFile(*config, path))
	return path
}

func answers(url string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}
