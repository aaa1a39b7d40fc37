package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/renderer/renderer/e2e/tools"
)

var phases = []string{"add", "switch", "drop"}

func TestRotation(t *testing.T) {
	tools.MetricsServer(t)
	f := newFleet(t, fleetShape{cpNodes: 3, workers: 2, top: "metrics: {server: true}\n"})
	if f == nil {
		return
	}
	f.mustKubectl("create", "secret", "generic", "before", "--from-literal", "text=kept")
	stolen := f.steal()
	snapshot := f.takeSnapshot()
	stolen.want(accepted)

	stopAsking := f.askWorkload()
	for _, phase := range phases {
		began := time.Now()
		f.rotateAll()
		f.deploy(0)
		f.Logf("FIGURE the phase %s: %.0f s", phase, time.Since(began).Seconds())
		f.finishPhase(phase)
		f.awaitTop()
		if phase == "switch" {
			stolen.want(accepted)
		}
	}
	stopAsking()
	f.wantConverged()
	stolen.want(refused)
	f.wantSecretsRead()
	f.wantNone(f.cpNodes[0].Must("cat", "/etc/kubernetes/pki/kube-apiserver/encryption.yaml"), "key-1\n")

	f.restore(snapshot)
	f.wantSecretsRead()
	f.deploy(0)
	f.wantSecretsRead()
	f.awaitStatus(patience)
	f.awaitTop()
	f.wantNone(f.cpNodes[0].Must("cat", "/etc/kubernetes/pki/kube-apiserver/encryption.yaml"), "key-1\n")
	stolen.want(refused)
	f.awaitNewService("restored")
}

func TestRotationSurvivesKillsAndPowerCuts(t *testing.T) {
	f := newFleet(t, fleetShape{cpNodes: 1, workers: 2})
	if f == nil {
		return
	}
	stolen := f.steal()
	for _, phase := range phases {
		f.rotateAll()
		if phase == "drop" {
			f.workers[1].PowerCut()
			f.want(f.deploy(2), "from the phase switch to drop yet: w1 does not answer")
			f.workers[1].PowerOn()
			f.workers[1].AwaitSSH()
		}
		f.cutPowerDuringDeploy()
		f.Logf("FIGURE the phase %s has finished after %d more kills", phase, f.deployWithKills())
		f.finishPhase(phase)
	}
	f.wantConverged()
	stolen.want(refused)
}

// rotateAll runs the manual's commands, but for the deploy, which needs the lab's ssh.
func (f *fleet) rotateAll() {
	commands, _, _ := strings.Cut(docsBlock(f.t, "how-to/rotation.md", "# Rotating"), "render deploy")
	f.Logf("%s", f.shell(strings.ReplaceAll(commands, "cluster.yaml", f.Output.Source+"/cluster.yaml")))
	f.config = restConfig(f.t, f.Output.Path("auth/kubeconfig"))
}

// finishPhase does what a deploy leaves to the operator, and then has the pods that call the API show that they work.
func (f *fleet) finishPhase(phase string) {
	if phase == "switch" {
		f.want(f.status(1), "nothing would bring back the pods hello/client, hello/server")
		f.mustKubectl("delete", "-n", "hello", "pod/client", "pod/server", "--grace-period=1")
		f.deploy(0)
	}
	f.awaitStatus(patience)
	f.awaitNewService(phase)
	f.awaitTraffic()
}

// awaitNewService works only if both CoreDNS and kube-proxy still hear from the API.
func (f *fleet) awaitNewService(name string) {
	f.mustKubectl("expose", "-n", "hello", "pod/server", "--name", name, "--port=80", "--target-port=8080")
	eventually(f.t, patience, "a pod reaches a new Service by name", func() error {
		return f.fetch(name + ".hello.svc.cluster.local")
	})
}

// cutPowerDuringDeploy cuts every machine's, once the first has its new files and its programs have yet to restart.
func (f *fleet) cutPowerDuringDeploy() {
	d := f.startDeploy()
	d.awaitLine("m0: installing")
	eventually(f.t, patience, "the install has begun", func() error {
		_, err := f.cpNodes[0].Run("test", "-e", "/var/lib/render/deploying.json")
		return err
	})
	for _, n := range f.nodes() {
		n.PowerCut()
	}
	d.kill()
	f.powerOn()
	for _, n := range f.nodes() {
		n.AwaitSSH()
	}
}

func (f *fleet) wantSecretsRead() {
	f.t.Helper()
	f.want(f.mustKubectl("get", "secret/before", "-o", "jsonpath={.data.text}"), "a2VwdA==")
	f.mustKubectl("get", "secrets", "--all-namespaces")
}

func (f *fleet) takeSnapshot() string {
	m := f.cpNodes[0]
	m.Must("/opt/bin/render", "etcd", "backup")
	names, err := filepath.Glob(m.Path("/var/lib/etcd-backup/etcd-*.db"))
	tools.Check(f.t, err)
	kept := filepath.Join(f.t.TempDir(), "snapshot.db")
	tools.Copy(f.t, names[len(names)-1], kept)
	return kept
}

func (f *fleet) restore(snapshot string) {
	for _, m := range f.cpNodes {
		tools.Copy(f.t, snapshot, m.Path("/var/lib/etcd-backup/restore.db"))
	}
	for _, heading := range []string{"Stop etcd", "Restore the snapshot", "Give the API servers"} {
		for _, m := range f.cpNodes {
			m.Must("sh", "-ec", docsBlock(f.t, "how-to/restore.md", heading))
		}
	}
	for _, m := range f.cpNodes {
		m.PowerCut()
	}
	restored := time.Now()
	for _, m := range f.cpNodes {
		m.PowerOn()
	}
	eventually(f.t, 2*patience, "the control plane is back on the restored data", func() error { return f.planeUp(restored) })
}

// loot is the credentials of a cluster as they were at one time.
type loot struct {
	*fleet
	admin, token *rest.Config
}

const stolenKeys = "/var/stolen"

func (f *fleet) steal() loot {
	f.mustKubectl("create", "serviceaccount", "robot")
	f.mustKubectl("create", "clusterrolebinding", "robot", "--clusterrole=view", "--serviceaccount=default:robot")
	token := rest.AnonymousClientConfig(f.config)
	token.BearerToken = strings.TrimSpace(f.mustKubectl("create", "token", "robot", "--duration=24h"))
	f.cpNodes[0].Must("cp", "--recursive", "/etc/kubernetes/pki/kube-apiserver", stolenKeys)
	return loot{fleet: f, admin: rest.CopyConfig(f.config), token: token}
}

const accepted, refused = true, false

// want trusts the present CAs, so that it is the server which refuses, and not the client.
func (l loot) want(isAccepted bool) {
	l.t.Helper()
	for name, config := range map[string]*rest.Config{"admin kubeconfig": l.admin, "service-account token": l.token} {
		config = rest.CopyConfig(config)
		if !isAccepted {
			config.CAData = l.config.CAData
		}
		eventually(l.t, patience, fmt.Sprintf("the old %s is accepted: %t", name, isAccepted), func() error {
			_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Pods("default").List(l.ctx(), metav1.ListOptions{})
			if isAccepted && err == nil || !isAccepted && apierrors.IsUnauthorized(err) {
				return nil
			}
			return errors.Join(errors.New("not yet"), err)
		})
	}
	ask := func(dir string) (string, error) {
		return l.cpNodes[0].Run("curl", "--silent", "--show-error",
			"--cacert", "/etc/kubernetes/pki/kube-apiserver/etcd-ca.crt",
			"--cert", dir+"/apiserver-etcd-client.crt",
			"--key", dir+"/apiserver-etcd-client.key",
			"https://127.0.0.1:2379/version")
	}
	_, err := ask("/etc/kubernetes/pki/kube-apiserver")
	tools.Check(l.t, err)
	if output, err := ask(stolenKeys); (err == nil) != isAccepted {
		l.t.Errorf("etcd accepts its old client certificate: %t, want %t: %s", err == nil, isAccepted, output)
	}
}
