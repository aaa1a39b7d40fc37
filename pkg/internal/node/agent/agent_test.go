package agent_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/receipt"
)

var activation = []string{"systemctl daemon-reload", "systemctl start render-install.service"}

func installing(t *testing.T, name string) agentapi.Request {
	return agentapi.Request{Task: agentapi.Install, Config: config(t, name)}
}

func (n *node) mark() agentapi.Mark {
	var mark agentapi.Mark
	check(n.t, json.Unmarshal([]byte(n.Text(paths.DeployMark)), &mark))
	return mark
}

func TestWhatIsNoRequestIsBadInput(t *testing.T) {
	for _, input := range []string{"", "hello\n", `{"Task": "reboot"}`} {
		var out bytes.Buffer
		err := newNode(t).agent.Serve(t.Context(), strings.NewReader(input), &out)
		if _, badInput := diag.As(err); !badInput || out.Len() > 0 {
			t.Errorf("%q: %v, and the output %q", input, err, &out)
		}
	}
}

func TestARefusalLeavesTheHostAsItIs(t *testing.T) {
	n := installedNode(t, "w0")
	n.do(agentapi.Request{Task: agentapi.Confirm})
	before := n.Snapshot()
	for message, request := range map[string]agentapi.Request{
		"and deploy is 0.0.1": {Task: agentapi.Reboot, Version: "0.0.1"},
		`has no task "dance"`: {Task: "dance"},
		"runs on a member":    {Task: agentapi.Snapshot},
		"w0 is not one":       {Task: agentapi.RemoveMember},
		"wipe it first":       installing(t, "m0"),
	} {
		last := n.call(request)
		wantEqual(t, true, last.BadInput)
		wantIn(t, last.Error, message)
	}
	for _, task := range []agentapi.Task{agentapi.Preview, agentapi.Install, agentapi.Keys} {
		if n.call(agentapi.Request{Task: task, Config: []byte("{")}).Error == "" {
			t.Errorf("%s takes a damaged config", task)
		}
	}
	wantEqual(t, before, n.Snapshot())
	wantEqual(t, nil, n.events)
}

func TestPreviewNamesRestartsAndChangesNothing(t *testing.T) {
	n := installedNode(t, "e0")
	check(t, n.Remove(paths.Activation))
	request := agentapi.Request{Task: agentapi.Preview, Config: config(t, "e0")}
	wantEqual(t, agentapi.Restarts{}, n.do(request))
	for _, name := range []string{paths.KubeletConfig, paths.StaticPods + "/etcd.yaml"} {
		n.Put(name, n.Text(name)+"# edited\n")
	}
	before := n.Snapshot()
	wantEqual(t, agentapi.Restarts{Units: []string{"kubelet.service"}, Pods: []string{"etcd"}}, n.do(request))
	wantEqual(t, before, n.Snapshot())
	wantEqual(t, nil, n.events)
}

func TestInstallLeavesTheMarkFirstAndConfirmTakesItAway(t *testing.T) {
	n := newNode(t)
	request := installing(t, "w0")
	request.Mark = agentapi.Mark{Units: []string{"kubelet.service"}, NeedsReady: true}
	n.do(request)
	changes := n.TakeChanges()
	inState := func(name string) bool { return name == paths.State }
	wantEqual(t, paths.DeployMark, slices.DeleteFunc(changes, inState)[0])
	request.Mark.Boot = "boot-1"
	request.Mark.Uptime = 120500 * time.Millisecond
	wantEqual(t, request.Mark, n.mark())
	wantEqual(t, activation, n.events)
	wantIn(t, n.Text(paths.Receipt), receipt.Digest(request.Config))
	wantEqual(t, false, strings.Contains(n.log, "sshKeys"))

	n.do(agentapi.Request{Task: agentapi.Confirm})
	n.do(agentapi.Request{Task: agentapi.Confirm})
	wantEqual(t, false, n.Exists(paths.DeployMark))
}

func TestNothingHappensWithoutTheMark(t *testing.T) {
	for name, sabotage := range map[string]func(*node){
		"the disk failed": func(n *node) { n.FailChange(1) },
		"/proc/uptime":    func(n *node) { n.Put("/proc/uptime", "soon") },
		"boot_id":         func(n *node) { check(t, n.Remove("/proc/sys/kernel/random/boot_id")) },
	} {
		for _, task := range []agentapi.Task{agentapi.Install, agentapi.Reboot} {
			n := newNode(t)
			sabotage(n)
			last := n.call(agentapi.Request{Task: task, Config: config(t, "w0")})
			wantIn(t, last.Error, name)
			wantEqual(t, false, last.BadInput || n.Exists(paths.KubeletConfig))
			wantEqual(t, nil, n.events)
		}
	}
}

func TestInstallSetsUnitsAndRestartsTheBootstrap(t *testing.T) {
	n := installedNode(t, "m0")
	check(t, n.Remove(paths.Activation))
	n.image = "render " + buildinfo.Version + "\nbuild " + stamp + "\n"
	request := installing(t, "m0")
	request.Units = []string{"bootkube.service", "kubelet.service", "unknown.service"}
	request.Bootstrap = "render-bootstrap.service"
	n.do(request)
	wantEqual(t, []string{
		"docker --version", "systemctl start docker.service", "docker run",
		"systemctl disable -- bootkube.service",
		"systemctl enable --now --no-block -- kubelet.service",
		"systemctl restart --no-block render-bootstrap.service",
	}, n.events)

	n.failing = func(event string) bool { return strings.Contains(event, "enable") }
	wantIn(t, n.call(request).Error, "kubelet.service failed")
}

func TestInstallingOnlyAPodLeavesUnitsAndTheImageAlone(t *testing.T) {
	const pod = paths.StaticPods + "/etcd.yaml"
	n := installedNode(t, "e0")
	rendered := n.Text(pod)
	n.Put(pod, rendered+"# edited\n")
	request := installing(t, "e0")
	request.Only = "etcd"
	request.Units = []string{"kubelet.service"}
	n.do(request)
	wantEqual(t, rendered, n.Text(pod))
	wantEqual(t, nil, n.events)
}

func TestTheImageIsLoadedFirstUnlessItIsOfThisBuild(t *testing.T) {
	for image, loads := range map[string]bool{
		"":               true,
		"render 0.1.0\n": true,
		"render " + buildinfo.Version + "\nbuild " + stamp + "er\n": true,
		"render " + buildinfo.Version + "\nbuild " + stamp + "\n":   false,
	} {
		n := newNode(t)
		n.image = image
		n.do(installing(t, "e0"))
		want := []string{"podman --version", "podman run"}
		if loads {
			want = append(want, "podman load")
			wantIn(t, string(n.loaded), stamp, "renderer:"+buildinfo.Version)
		}
		wantEqual(t, append(want, activation...), n.events)
	}
}

func TestAnImageThatDoesNotLoadStopsTheInstall(t *testing.T) {
	n := newNode(t)
	n.failing = func(event string) bool { return event == "docker load" }
	wantIn(t, n.call(installing(t, "m0")).Error, "loading the image", "docker load failed")
	wantEqual(t, nil, n.TakeChanges())
}

func TestAnImageThatIsNamedByItsDigestIsLeftToBePulled(t *testing.T) {
	m, err := machine.Decode(config(t, "e0"))
	check(t, err)
	image := machine.RendererOf(m.Contents).Image
	extract := m.Unit("render-extract.service")
	extract.Contents = strings.ReplaceAll(extract.Contents, image, image+"@sha256:"+receipt.Digest(nil))
	text, err := m.Ignition()
	check(t, err)
	n := newNode(t)
	n.do(agentapi.Request{Task: agentapi.Install, Config: text})
	wantEqual(t, append([]string{"podman --version"}, activation...), n.events)
}

func TestAHostThatGetsDockerFromItsConfigLoadsTheImageAfterwards(t *testing.T) {
	n := newNode(t)
	n.failing = func(event string) bool { return strings.Contains(event, "docker") && len(n.events) < 5 }
	n.do(installing(t, "m0"))
	after := []string{
		"docker --version", "docker --version", "systemctl start docker.service", "docker run", "docker load",
	}
	wantEqual(t, slices.Concat([]string{"docker --version"}, activation, after), n.events)

	n.failing = func(event string) bool { return event == "systemctl start docker.service" }
	wantIn(t, n.call(installing(t, "m0")).Error, "while waiting for docker: it is not installed, or does not start")
}

func TestRebootLeavesTheMark(t *testing.T) {
	n := newNode(t)
	n.do(agentapi.Request{Task: agentapi.Reboot})
	wantEqual(t, "boot-1", n.mark().Boot)
	wantEqual(t, []string{"systemctl reboot --no-block"}, n.events)
}

func TestRetireStopsOnlyTheClustersUnitsAndDeletesNothing(t *testing.T) {
	retire := agentapi.Request{Task: agentapi.Retire}
	n := installedNode(t, "w0")
	before := n.Snapshot()
	n.failing = func(event string) bool { return strings.Contains(event, "disable") }
	wantIn(t, n.call(retire).Error, "failed")
	wantEqual(t, before, n.Snapshot())

	n.events = nil
	n.failing = func(event string) bool { return strings.Contains(event, "kubepods") }
	n.do(retire)
	wantIn(t, n.events[0], "systemctl disable --now -- kubelet.service")
	wantEqual(t, false, strings.Contains(n.events[0], "mine.service"))
	wantEqual(t, []string{"systemctl stop kubepods.slice"}, n.events[1:])
	wantIn(t, n.log, "its pods go on until it reboots")
	delete(before, paths.DeployMark)
	wantEqual(t, before, n.Snapshot())

	n = installedNode(t, "m0")
	n.do(retire)
	wantIn(t, n.events[0], " render-guard.service", " render-bootstrap.service", " bootkube.service")
}
