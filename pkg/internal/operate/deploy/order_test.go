package deploy_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/sshkeys/sshkeystest"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

// each returns an event for each of some machines. A * in the pattern stands for the name.
func each(pattern, names string) string {
	var events []string
	for name := range strings.FieldsSeq(names) {
		events = append(events, strings.ReplaceAll(pattern, "*", name))
	}
	return strings.Join(events, ", ")
}

func TestEtcdThenControlPlaneThenObjectsThenWorkers(t *testing.T) {
	onCluster(t, dedicated, func(t *testing.T, f *fleet) {
		f.setKubelet("", "new")
		f.setFlag(staticpod.Etcd, "--new")
		f.setFlag(staticpod.APIServer, "--new")
		f.greeting = "hello"
		r := f.converges(plain)
		const turn = "cordon *, install *, uncordon *, confirm *"
		r.wantDid("cordon install uncordon confirm apply snapshot",
			each("install *, confirm *", "e1 e2 e3"), each(turn, "cp1 cp2"), "apply", each(turn, "w1 w2 w3"))
		greeting := kubetest.Read[corev1.ConfigMap](f.server, kube.SystemConfigMaps+"/greeting")
		wantEqual(t, "greeting", greeting.Data["text"], "hello")
		wantEqual(t, "differs", r.differs, true)
		wantText(t, r.log, "step 1 of 4", "  w3: healthy", "deployed demo in ")
	})
}

func TestMinorUpgrade(t *testing.T) {
	cases := []struct{ site, members, controlPlane string }{
		{stacked, "cp1 cp2 cp3", "cp1 cp2 cp3"},
		{dedicated, "e1 e2 e3", "cp1 cp2"},
	}
	for _, c := range cases {
		onCluster(t, c.site, func(t *testing.T, f *fleet) {
			f.kubernetes = "1.34.1"
			r := f.converges(plain)
			r.wantDid("snapshot install apply",
				"snapshot "+strings.Fields(c.members)[0],
				each("install * etcd", c.members),
				each("install * control-plane", c.controlPlane),
				"apply",
				each("install *", c.site))
			wantText(t, r.plan, "Kubernetes: 1.33.5 to 1.34.1")
			wantEqual(t, "kubelet", f.node("w3").Status.NodeInfo.KubeletVersion, "v1.34.1")
		})
	}
}

func TestPatchUpgradeIsAnOrdinaryEdit(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		f.kubernetes = "1.33.6"
		f.converges(plain).wantDid("snapshot install apply",
			each("install *", "cp1 cp2 cp3"), "apply", each("install *", "w1 w2 w3"))
	})
}

func TestOneControlPlaneNodeIsUpgradedThroughItsOutage(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.mustServe = false
		f.kubernetes = "1.34.1"
		f.setFile("cp", networkFile, "new")
		f.converges(reboot).wantDid("install reboot apply",
			"install cp1 etcd, install cp1 control-plane, apply, install cp1, reboot cp1",
			each("install *", "w1 w2 w3"))
	})
}

func TestOnlyWhatDiffersIsTouched(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		f.greeting = "hello"
		f.converges(plain).wantDid("install apply cordon", "apply")

		f.build = "second"
		f.converges(plain).wantDid("install apply cordon", each("install *", "cp1 cp2 cp3"))

		f.setFile("w2", "/etc/motd", "hello")
		f.converges(plain).wantDid("install apply cordon", "install w2")

		f.host("w2").files["/etc/motd"] = []byte("by hand")
		f.converges(plain).wantDid("install apply cordon", "install w2")

		delete(f.one("w2").files, "/etc/motd")
		f.converges(plain).wantDid("install apply cordon", "install w2")
		wantEqual(t, "has the file", f.host("w2").has("/etc/motd"), false)
	})
}

func TestADisabledUnitIsEnabled(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.host("w1").units[kubeletUnit].stopped = true
		r := f.converges(plain)
		r.wantDid("install", "install w1")
		wantText(t, r.plan, "kubelet.service is disabled")
	})
}

func TestAMachineOfAPoolIsFoundByItsNode(t *testing.T) {
	onCluster(t, small+" u1 u2", func(t *testing.T, f *fleet) {
		f.setKubelet("u", "new")
		f.converges(plain).wantDid("cordon install", each("cordon *, install *", "u1 u2"))
	})
}

func TestSSHKeysConvergeWithNoInstall(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		h := f.host("w1")
		h.files[authorizedKeys] = []byte(sshkeystest.File("ah"))
		f.one("w1").keys = "b"
		f.converges(plain).wantDid("keys install cordon", "keys w1")
		wantEqual(t, "keys", string(h.files[authorizedKeys]), sshkeystest.File("hb"))
	})
}

func TestAClusterThatHasOnlyBootedIsTakenOverInPlace(t *testing.T) {
	onBooted(t, stacked, func(*site) {}, func(t *testing.T, f *fleet) {
		f.converges(plain).wantDid("keys install cordon apply", each("keys *", stacked))
	})
}

func TestNewCluster(t *testing.T) {
	for _, names := range []string{"cp1", stacked, dedicated} {
		onBareHosts(t, names, func(t *testing.T, f *fleet) {
			f.deploy(dryRun).wantUntouched()
			r := f.converges(plain)
			r.wantDid("apply cordon announce")
			wantEqual(t, "installs", strings.Count(r.did("install"), "install"), len(f.specs))
			wantText(t, r.log, "the bootstrap says: waiting for the API")
			wantEqual(t, "keys", string(f.host("cp1").files[authorizedKeys]), sshkeystest.File("a"))
		})
	}
}

func TestABootstrapMayFinishDuringAProbe(t *testing.T) {
	onBareHosts(t, small, func(t *testing.T, f *fleet) {
		f.host("cp1").outrunsProbe = true
		f.converges(plain)
		wantEqual(t, "still to happen", f.host("cp1").outrunsProbe, false)
	})
}

func TestNewClusterIsRepairedByAnEdit(t *testing.T) {
	onBareHosts(t, small, func(t *testing.T, f *fleet) {
		f.setFlag(staticpod.APIServer, broken)
		f.fails(plain, "cp1: ", "the bootstrap says")
		began := f.host("cp1").units[bootstrapUnit].started

		f.setFlag(staticpod.APIServer, "--fixed")
		f.converges(plain).wantDid("install", "install cp1")
		wantEqual(t, "bootstrap restarted", f.host("cp1").units[bootstrapUnit].started.After(began), true)
		wantEqual(t, "bootstrapped", f.host("cp1").has(paths.Bootstrapped), true)
	})
}
