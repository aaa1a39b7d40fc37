package install_test

import (
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

const dropin = "[Unit]\nDescription=edited\n"

var reloadKernel = []string{"restart systemd-modules-load.service", "restart systemd-sysctl.service"}

func TestWhatAnEditRestarts(t *testing.T) {
	for name, test := range map[string]struct {
		before, after edit
		want          []string
	}{
		"a file that no unit reads": {after: setFile("/etc/motd", "hello")},
		"a static pod":              {after: touchFile(etcdPod)},
		"the kubelet's config":      {nil, touchFile(paths.KubeletConfig), []string{"try-restart kubelet.service"}},
		"the kubelet's download": {
			after: addDropin("kubelet-download.service", dropin),
			want:  []string{"try-restart kubelet-download.service kubelet.service"},
		},
		"containerd's config":  {nil, touchFile(paths.ContainerdConfig), []string{"restart containerd.service"}},
		"containerd's drop-in": {nil, addDropin("containerd.service", dropin), []string{"restart containerd.service"}},
		"the identity":         {nil, touchFile(paths.IdentityFile), []string{"try-restart render-guard.service"}},
		"the environment": {
			after: setFile(paths.Environment, "A=b\n"),
			want:  []string{"restart containerd.service", "try-restart kubelet.service"},
		},
		"a new sysctl":      {after: setFile("/etc/sysctl.d/a.conf", "a=1"), want: reloadKernel},
		"a dropped module":  {before: setFile("/etc/modules-load.d/a.conf", "a"), want: reloadKernel},
		"etcd's mount":      {after: addDropin("var-lib-etcd.mount", dropin)},
		"a dropped mount":   {before: setUnit(machine.Unit{Name: "data.mount", Contents: dropin})},
		"a new unit":        {after: service("a.service"), want: []string{"try-restart a.service"}},
		"a dropped unit":    {before: service("a.service"), want: []string{"stop a.service", "disable a.service"}},
		"a dropped drop-in": {before: addDropin("sshd.service", dropin), want: []string{"try-restart sshd.service"}},
		"a new mask":        {after: mask("a.service"), want: []string{"stop a.service"}},
		"a dropped mask":    {before: mask("a.service")},
		"a unit that goes back to the OS's file": {
			before: service("a.service"),
			after:  setUnit(machine.Unit{Name: "a.service", Enabled: new(true)}),
			want:   []string{"try-restart a.service"},
		},
		"a unit that is disabled": {
			after: setUnit(machine.Unit{Name: "a.service", Contents: dropin, Enabled: new(false)}),
			want:  []string{"disable a.service", "try-restart a.service"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			with := func(change edit) *machine.Machine {
				if change == nil {
					return config(t, member)
				}
				return config(t, member, change)
			}
			n := runningNode(t, with(test.before))
			wantEqual(t, true, n.install(with(test.after)).Pending)
			wantEqual(t, test.want, n.disruptions())
		})
	}
}

func TestATemplateIsEnabledButNotStarted(t *testing.T) {
	n := runningNode(t, config(t, worker, service("a.service"), service("b@.service")))
	wantIn(t, n.Text(activationPath),
		"systemctl enable a.service b@.service containerd.service kubelet.service\n",
		"systemctl start --no-block a.service containerd.service kubelet.service\n")
	wantEqual(t, true, n.Exists(units+"multi-user.target.wants/a.service"))
	wantEqual(t, false, n.Exists(units+"multi-user.target.wants/b@.service"))
}

func TestAMaskWinsOverTheUnitsContents(t *testing.T) {
	m := config(t, worker, setUnit(machine.Unit{Name: "a.service", Contents: dropin, Masked: true}))
	n := newNode(t)
	for range 2 {
		n.install(m)
		wantEqual(t, true, n.LinksTo(units+"a.service", "/dev/null"))
	}
}

func TestAPendingActivationIsCarriedOver(t *testing.T) {
	const escaped = `a\x2db.service`
	n := runningNode(t, config(t, worker, service(escaped), service("back.service"), addDropin("sshd.service", dropin)))
	edits := []edit{touchFile(paths.ContainerdConfig), setFile("/etc/sysctl.d/a.conf", "a=1")}
	n.install(config(t, worker, append(edits, mask("unmasked.service"), service("gone.service"))...))
	n.install(config(t, worker, append(edits, service("back.service"), touchFile(paths.KubeletConfig))...))
	wantEqual(t, []string{
		`stop "a\\x2db.service"`, `disable "a\\x2db.service"`,
		"stop gone.service", "disable gone.service",
		reloadKernel[0], reloadKernel[1],
		"restart containerd.service",
		"try-restart back.service kubelet.service sshd.service",
	}, n.disruptions())
}

func TestADamagedPendingActivationRestartsEverything(t *testing.T) {
	n := newNode(t)
	n.install(config(t, worker))
	everything := n.disruptions()
	start, _, _ := strings.Cut(n.Text(activationPath), "ExecStart=-")
	n.Put(activationPath, start)
	n.install(config(t, worker, setFile("/etc/motd", "hello")))
	wantEqual(t, everything, n.disruptions())
}
