package deploy_test

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/deploy"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

func TestABadEditStopsAtOneMachineUntilItIsTakenBack(t *testing.T) {
	kubelet := func(prefix string) func(*fleet, string) {
		return func(f *fleet, value string) { f.setKubelet(prefix, value) }
	}
	flag := func(program string) func(*fleet, string) {
		return func(f *fleet, value string) { f.setFlag(program, value) }
	}
	ownUnit := func(f *fleet, value string) {
		for _, m := range f.all("w") {
			m.units["backup.service"] = "/bin/backup " + value
			if value == "" {
				clear(m.units)
			}
		}
	}
	cases := []struct {
		name, site string
		set        func(f *fleet, value string)
		at, says   string
	}{
		{"every kubelet", stacked, kubelet(""), "cp1", "kubelet.service cannot bear its settings"},
		{"the workers' kubelets", stacked, kubelet("w"), "w1", "kubelet.service keeps failing"},
		{"stacked etcd", stacked, flag(staticpod.Etcd), "cp1", "etcd has exited"},
		{"dedicated etcd", dedicated, flag(staticpod.Etcd), "e1", "etcd is not healthy"},
		{"the API server", stacked, flag(staticpod.APIServer), "cp1", "kube-apiserver is not healthy"},
		{"the scheduler", stacked, flag(staticpod.Scheduler), "cp1", "kube-scheduler is not healthy"},
		{"a unit of the user's", small, ownUnit, "w1", "backup.service keeps failing"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			onCluster(t, c.site, func(t *testing.T, f *fleet) {
				c.set(f, broken)
				f.fails(plain, c.at+": ", c.says, "take the edit back").wantDid("install confirm", "install "+c.at)
				f.fails(plain, c.at+": ", c.says).wantDid("cordon install uncordon confirm")
				c.set(f, "")
				f.converges(plain).wantDid("install", "install "+c.at)
			})
		})
	}
}

func TestADiskThatIsRefusedAtTheRebootStopsADeploy(t *testing.T) {
	const unit = "render-disk-var-data.service"
	onCluster(t, small, func(t *testing.T, f *fleet) {
		for _, m := range f.all("w") {
			m.units[unit] = "/opt/bin/render-disk /dev/vdb /var/data xfs keep"
		}
		f.setFile("w", networkFile, "new") // the one file for which these hosts reboot
		f.host("w1").sick[unit] = true
		f.fails(reboot, "w1: ", unit+" has failed", "the disk is left as it is").wantDid("reboot", "reboot w1")
	})
}

func TestAnUpgradeThatHasFailedDoesNotSpread(t *testing.T) {
	for _, program := range append([]string{staticpod.Etcd}, staticpod.Plane...) {
		for _, name := range []string{"cp1", "cp3"} {
			t.Run(program+" on "+name, func(t *testing.T) {
				onCluster(t, "cp1 cp2 cp3", func(t *testing.T, f *fleet) {
					f.kubernetes = "1.34.1"
					f.one(name).flags[program] = broken
					f.fails(plain, name+": ", program+" is not healthy").wantDid("apply")
					f.fails(plain, name+": ", program+" is not healthy").wantDid("install apply")
					f.one(name).flags[program] = ""
					f.converges(plain)
				})
			})
		}
	}
}

func TestAFixIsProvenOnTheBrokenMachineFirst(t *testing.T) {
	onCluster(t, small+" w4", func(t *testing.T, f *fleet) {
		f.setKubelet("w3", broken)
		f.fails(plain, "w3: ")
		wide := deploy.Options{MaxUnavailable: intstr.FromInt32(2)}
		f.setKubelet("w", broken+" too")
		f.fails(wide, "w3: ").wantDid("install", "install w3")
		f.setKubelet("w", "fixed")
		did := f.converges(wide).did("install confirm")
		wantEqual(t, "w3 goes first and alone in "+did, strings.HasPrefix(did, "install w3, confirm w3"), true)
	})
}

func TestNoMachineIsBegunAfterAFailure(t *testing.T) {
	onCluster(t, small+" w4", func(t *testing.T, f *fleet) {
		f.web.minAvailable = 0
		f.setKubelet("w", broken)
		r := f.fails(deploy.Options{MaxUnavailable: intstr.FromInt32(2)}, "w1: ", "w2: ")
		wantEqual(t, "installs", strings.Count(r.did("install"), "install"), 2)
	})
}

func TestAnEditThatLocksTheOperatorOutDoesNotSpread(t *testing.T) {
	for _, file := range []string{networkFile, "/etc/ssh/sshd_config"} {
		t.Run(file, func(t *testing.T) {
			onCluster(t, small, func(t *testing.T, f *fleet) {
				f.setFile("w", file, locksOut)
				f.fails(reboot, "w1: ").wantDid("install", "install w1")
				f.fails(reboot, "w1 has not answered since a deploy began on it").wantUntouched()
			})
		})
	}
}

func TestAUnitThatFailedBeforeHoldsNothingUp(t *testing.T) {
	failing := func(s *site) { s.one("w1").units["backup.service"] = broken }
	onBooted(t, small, failing, func(t *testing.T, f *fleet) {
		for f.host("w1").stateOf("backup.service").Active == "active" {
			f.wait(100 * time.Millisecond)
		}
		f.setFile("w", "/etc/motd", "hello")
		f.converges(plain).wantDid("install", each("install *", "w1 w2 w3"))
	})
}

func TestAWorkerThatIsOffIsReportedAndLeftOut(t *testing.T) {
	onCluster(t, small+" w4", func(t *testing.T, f *fleet) {
		f.web.minAvailable = 1
		f.host("w1").off = true
		f.onEvent = func(event string) {
			if event == "install w2" {
				f.host("w3").off = true
			}
		}
		f.setKubelet("w", "new")
		f.fails(dryRun, "w1: ").wantUntouched()
		f.fails(plain, "were left out", "w1: ", "w3: ", "No route to host").wantDid("install", "install w2, install w4")

		f.host("w1").powerOn()
		f.host("w3").powerOn()
		f.wait(time.Minute)
		f.converges(plain).wantDid("install", "install w1, install w3")
	})
}

func TestAControlPlaneNodeThatIsOffStopsAllButTheWorkers(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		f.host("cp1").off = true
		f.setKubelet("", "new")
		f.fails(plain, "cp1 does not answer", "Nothing has been changed").wantUntouched()
		f.fails(deploy.Options{Nodes: []string{"cp2"}}, "cp1 does not answer").wantUntouched()
		f.succeeds(deploy.Options{Pools: []string{"general"}}).wantDid("install", each("install *", "w1 w2 w3"))
	})
}

func TestNoMemberIsDisturbedWhileAnotherIsDown(t *testing.T) {
	onCluster(t, dedicated, func(t *testing.T, f *fleet) {
		f.host("e3").sick[staticpod.Etcd] = true
		f.one("e1").flags[staticpod.Etcd] = "--new"
		f.fails(plain, "e1: ", "etcd on e3 is not healthy").wantDid("install")

		f.setFlag(staticpod.Etcd, "--new")
		f.onEvent = func(event string) { f.host("e3").sick[staticpod.Etcd] = false }
		f.converges(plain).wantDid("install", "install e3, install e1, install e2")
	})
}

func TestAMemberThatFailsDuringADrainIsNoticed(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		f.onEvent = func(event string) {
			if event == "cordon cp1" {
				f.host("cp3").sick[staticpod.Etcd] = true
			}
		}
		f.setFile("cp", networkFile, "new")
		f.fails(reboot, "cp1: ", "etcd on cp3 is not healthy").wantDid("cordon install reboot", "cordon cp1")

		f.onEvent = func(string) {}
		f.host("cp3").sick[staticpod.Etcd] = false
		f.converges(reboot)
	})
}

func TestOneMissedHealthCheckDoesNotMakeAMemberSpare(t *testing.T) {
	onCluster(t, "cp1 cp2 cp3 cp4 cp5", func(t *testing.T, f *fleet) {
		f.onEvent = func(string) {
			f.host("cp1").sick[staticpod.Etcd] = true
			f.host("cp3").sick[staticpod.Etcd] = true
		}
		f.setFile("cp", networkFile, "new")
		f.fails(reboot, "cp1: ", "the others to be healthy").wantDid("install reboot")
	})
}

func TestASlowMemberIsNotSpare(t *testing.T) {
	onCluster(t, dedicated, func(t *testing.T, f *fleet) {
		f.host("e1").slowEtcd = true
		f.host("e3").sick[staticpod.Etcd] = true
		f.one("e1").flags[staticpod.Etcd] = "--new"
		f.fails(plain, "e1: ", "etcd on e3 is not healthy").wantDid("install")
	})
}

func TestAClusterThatHasLostItsRecordIsNotTakenForANewOne(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		f.server.Remove(kube.SystemConfigMaps + "/" + record.ConfigMapName)
		f.setFlag(staticpod.Etcd, "--new")
		f.fails(plain, "cp1 has bootstrapped this cluster", "Nothing has been changed").wantUntouched()
	})
}

func TestWorkersNeedSomeControlPlaneNodeToAnswer(t *testing.T) {
	for _, apiHidden := range []bool{false, true} {
		onCluster(t, small, func(t *testing.T, f *fleet) {
			f.host("cp1").lockedOut = true
			f.apiHidden = apiHidden
			f.setKubelet("w", "new")
			r := f.fails(deploy.Options{Pools: []string{"general"}}, "cp1 does not answer", "No route to host")
			r.wantUntouched()
			wantEqual(t, "the plan", r.plan, "")
		})
	}
}

func TestAptGetsTheWholeTimeout(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.one("w1").units["render-packages.service"] = broken
		f.fails(plain, "w1: gave up after 3m0s", "render-packages.service")
	})
}

func TestTheLastAPIServerIsNotDisturbed(t *testing.T) {
	onCluster(t, dedicated, func(t *testing.T, f *fleet) {
		f.host("cp2").sick[staticpod.APIServer] = true
		f.one("cp1").flags[staticpod.APIServer] = "--new"
		f.fails(plain, "cp1: ", "kube-apiserver on cp2 is not healthy").wantDid("install")
	})
}

func TestTakingAnEditBackRepairsTheAPI(t *testing.T) {
	for _, program := range []string{staticpod.Etcd, staticpod.APIServer} {
		onCluster(t, small, func(t *testing.T, f *fleet) {
			f.mustServe = false
			f.setFlag(program, broken)
			f.fails(plain, "cp1: ")
			f.setKubelet("w", "new")
			f.fails(plain, "waiting for the API").wantUntouched()

			f.setFlag(program, "")
			r := f.converges(plain)
			r.wantDid("install confirm", each("install *, confirm *", small))
			wantText(t, r.plan, "install, while the API is down: cp1\n")
		})
	}
}

func TestAnUpgradeWithTheAPIDownKeepsTheKubeletsBack(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.mustServe = false
		f.kubernetes = "1.34.1"
		f.setFlag(staticpod.APIServer, broken)
		f.fails(plain, "cp1: ")
		f.setFlag(staticpod.APIServer, "")
		f.converges(plain).wantDid("install apply", "install cp1 control-plane, apply", each("install *", small))
	})
}

func TestADeadEndpointIsGoneAround(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		f.endpointDown = true
		f.setKubelet("", "new")
		f.setFlag(staticpod.APIServer, "--new")
		f.greeting = "hello"
		wantText(t, f.converges(plain).log, "warning: the API at https://"+endpoint)
	})
}

func TestAnAPIThatOnlyTheOperatorCannotReachIsNotRepaired(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		f.apiHidden = true
		f.setKubelet("", broken)
		f.fails(plain, "is up on cp1", "--server").wantUntouched()
	})
}

func TestAnEditThatHidesTheAPICanBeTakenBack(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		const firewall = "/etc/nftables.conf"
		f.onEvent = func(string) { f.apiHidden = f.host("cp1").has(firewall) }
		f.setFile("cp", firewall, "drop")
		f.fails(plain, "cp1: ", "the API does not answer")
		f.fails(plain, "waiting for the API").wantUntouched()
		for _, m := range f.all("cp") {
			clear(m.files)
		}
		f.converges(plain).wantDid("install", "install cp1")
	})
}

func TestASecondDeployIsTurnedAway(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		f.locks[f.host("cp3")] = &operator{}
		f.setKubelet("", "new")
		f.fails(plain, "another deploy is at work").wantUntouched()
		wantEqual(t, "a dry run differs", f.succeeds(dryRun).differs, true)
	})
}

func TestItStopsOnceItHasLostTheLock(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.onEvent = func(string) { clear(f.locks) }
		f.setKubelet("w", "new")
		f.fails(plain, "another deploy could have begun").wantDid("install confirm", "install w1, confirm w1")
	})
}

func TestAControllerThatOnlyAnApplyCanRepairHoldsNoInstallUp(t *testing.T) {
	selfHosted := func(s *site) { s.hosting = record.SelfHosted }
	onBooted(t, small, selfHosted, func(t *testing.T, f *fleet) {
		f.host("cp1").sick[staticpod.Scheduler] = true
		f.setFile("cp", "/etc/motd", "hello")
		f.greeting = "hello"
		f.succeeds(plain).wantDid("install apply", "install cp1, apply")
	})
}

func TestABadKubeletSettingStopsAtOneNodeAlsoWhileTheAPIIsDown(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		f.mustServe = false
		for _, name := range []string{"cp1", "cp2", "cp3"} {
			f.host(name).sick[staticpod.APIServer] = true
		}
		f.setKubelet("", broken)
		f.fails(plain, "cp1: kubelet.service keeps failing").wantDid("install", "install cp1")
	})
}

func TestNothingToDoWarnsOfAProgramThatIsDown(t *testing.T) {
	onCluster(t, "cp1 w1", func(t *testing.T, f *fleet) {
		wantEqual(t, "log", f.succeeds(plain).log, "")
		f.host("cp1").slowEtcd = true
		r := f.succeeds(plain)
		wantEqual(t, "plan", r.plan, "Nothing to do.\n")
		wantText(t, r.log, "warning: cp1: etcd is not healthy")
	})
}
