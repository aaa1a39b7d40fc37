package install_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/installed"
)

const (
	appDir = "/etc/zz-app" // after the pods' own directories, so that no order by name passes for the right one
	appPod = paths.StaticPods + "/app.yaml"
)

func appFile(name, text string) edit { return setFile(appDir+"/"+name, text) }

// podText returns a pod whose flags name files in appDir.
func podText(name string, files ...string) string {
	var flags []string
	for _, file := range files {
		flags = append(flags, fmt.Sprintf("%q", "--file="+appDir+"/"+file))
	}
	return fmt.Sprintf(`metadata: {name: %[1]s}
spec:
  containers: [{name: %[1]s, command: [%[2]s], volumeMounts: [{name: app, mountPath: %[3]s}]}]
  volumes: [{name: app, hostPath: {path: %[3]s}}]
`, name, strings.Join(flags, ", "), appDir)
}

func podNaming(file string, files ...string) edit {
	return setFile(file, podText(strings.TrimSuffix(path.Base(file), ".yaml"), files...))
}

const renderedAPIServer = paths.RenderedPods + "/bootstrap-kube-apiserver.yaml"

func TestOnASelfHostedNodeTheGuardRemovesAFileThatAPodNamed(t *testing.T) {
	const policy = appDir + "/policy"
	with := config(t, controlPlane, podNaming(renderedAPIServer, "policy"), appFile("policy", "ours"),
		appFile("unnamed", ""))
	without := config(t, controlPlane)
	n := newNode(t)
	n.Put(policy, "the host's own")
	n.install(with)

	wantEqual(t, []string{policy}, n.preview(without).Retired)
	for range 2 {
		n.install(without)
		wantEqual(t, "ours", n.Text(policy))
		wantEqual(t, false, n.Exists(appDir+"/unnamed"))
		wantEqual(t, []string{policy}, n.journal().Retired)
		wantEqual(t, false, n.preview(without).Changes())
	}
	n.install(with)
	wantEqual(t, nil, n.journal().Retired)

	n.install(without)
	removed, err := installed.RemoveRetired(n.Host, func(string) bool { return false })
	check(t, err)
	wantEqual(t, []string{policy}, removed)
	wantEqual(t, "the host's own", n.Text(policy))
	wantEqual(t, false, n.Exists(replaced+policy))
	wantEqual(t, false, n.preview(without).Changes())
}

func TestAFileStaysForAKnownGoodPod(t *testing.T) {
	n := runningNode(t, config(t, controlPlane, appFile("main", "plugin: "+appDir+"/plugin"), appFile("plugin", "")))
	n.Put(paths.KnownGoodPods+"/bootstrap-kube-apiserver.yaml", podText("bootstrap-kube-apiserver", "main"))
	n.install(config(t, controlPlane))
	wantEqual(t, []string{appDir + "/main", appDir + "/plugin"}, n.journal().Retired)
	wantEqual(t, true, n.Exists(appDir+"/plugin"))
}

func TestANodeWithNoGuardRemovesAFileItself(t *testing.T) {
	n := runningNode(t, config(t, worker, podNaming(appPod, "a", "b"), appFile("a", ""), appFile("b", "")))
	const own = paths.StaticPods + "/own.json"
	n.Put(own, podText("own", "b"))
	m := config(t, worker, podNaming(appPod))
	n.install(m)
	wantEqual(t, false, n.Exists(appDir+"/a"))
	wantEqual(t, true, n.Exists(appDir+"/b"))

	check(t, n.Remove(own))
	n.install(m)
	wantEqual(t, false, n.Exists(appDir+"/b"))
	wantEqual(t, nil, n.journal().Retired)
}

func TestAProgramRestartsForAFileThatItNames(t *testing.T) {
	for name, test := range map[string]struct {
		file, pod string
		// flags are the files that the pod names afterwards.
		flags          []string
		restarts, pods []string
	}{
		"self-hosted":       {controlPlane, renderedAPIServer, []string{"a"}, apiServer, apiServer},
		"static":            {member, etcdPod, []string{"a"}, []string{"etcd"}, []string{"etcd"}},
		"by the kubelet":    {member, etcdPod, []string{"a", "new"}, nil, []string{"etcd"}},
		"only a new file":   {controlPlane, renderedAPIServer, []string{"new"}, nil, nil},
		"the user's own":    {member, appPod, []string{"a"}, nil, nil},
		"where no guard is": {worker, etcdPod, []string{"a"}, nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := runningNode(t, config(t, test.file, podNaming(test.pod, "a"), appFile("a", "one")))
			wantEqual(t, nil, n.journal().Restarts)
			m := config(t, test.file, podNaming(test.pod, test.flags...), appFile("a", "two"), appFile("new", ""))
			wantEqual(t, test.pods, n.preview(m).Pods)
			for range 2 {
				n.install(m)
				wantEqual(t, test.restarts, n.journal().Restarts)
			}
			byHand := test.pod == appPod || test.file == worker
			wantEqual(t, byHand, strings.Contains(n.log, "names a file that changes; restart it"))
		})
	}
}

var apiServer = []string{"kube-apiserver"}

func TestOnlyAddsTheFilesThatANewPodNames(t *testing.T) {
	before := config(t, member)
	n := runningNode(t, before)
	n.installer.Only = "etcd"
	n.install(config(t, member, podNaming(etcdPod, "a"), appFile("a", ""), appFile("unnamed", "")))
	changes := except(n.TakeChanges(), installed.JournalFile, paths.Receipt)
	wantEqual(t, []string{appDir + "/a", etcdPod}, changes)

	n.installer.Only = ""
	n.install(before)
	wantEqual(t, false, n.Exists(appDir+"/a"))
}

func TestTheGuardWaitsForAnInstallationThatWasCutShort(t *testing.T) {
	named := func(text string) *machine.Machine {
		return config(t, member, podNaming(etcdPod, "a"), appFile("a", text))
	}
	n := runningNode(t, named("one"))
	var restartedWith []string
	guard := func() {
		check(t, installed.TakeRestarts(n.Host, func(string) error {
			restartedWith = append(restartedWith, n.Text(appDir+"/a"))
			return nil
		}))
	}
	n.FailChange(2)
	if _, err := n.installer.Install(t.Context(), named("two")); err == nil {
		t.Fatal("it was not cut short")
	}
	guard()
	wantEqual(t, true, n.preview(named("two")).Pending)
	n.install(named("two"))
	guard()
	wantEqual(t, []string{"two"}, restartedWith)
}
