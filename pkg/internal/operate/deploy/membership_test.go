package deploy_test

import (
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

const membership = "install announce promote expel retire delete apply"

// addMember adds a member to the site, and gives it a bare host.
func (f *fleet) addMember(name string) {
	member := f.add(name)
	member.join = true
	f.provide(member)
}

// remake gives a member a bare host in place of its own, and waits until the cluster has noticed.
func (f *fleet) remake(name string) {
	f.host(name).off = true
	f.wait(time.Minute)
	f.one(name).join = true
	f.provide(f.one(name))
}

func TestAWorkerIsAddedBeforeAnotherGoes(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.server.SetYAML(unmanagedPod)
		f.provide(f.add("w4"))
		f.remove("w1")
		f.refuses(plain, "w1: the config no longer has it", "--allow remove-machines")
		f.converges(removing).wantDid(membership+" confirm cordon",
			"apply, install w4, confirm w4, cordon w1, retire w1, delete w1")
		wantEqual(t, "the unmanaged pod is there", f.server.Has(unmanagedPath), false)
	})
}

func TestAWorkerThatIsOffIsRemovedWithNoDrain(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.host("w1").off = true
		f.wait(time.Minute)
		f.remove("w1")
		r := f.converges(removing)
		r.wantDid(membership+" evict", "apply, delete w1")
		wantText(t, r.log, "wipe it before it runs again")
	})
}

func TestAStrangerAtTheAddressOfARemovedWorkerIsLeftAlone(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.host("w1").files[paths.ClusterCA] = []byte("another")
		f.remove("w1")
		f.converges(removing).wantDid("retire delete", "delete w1")
	})
}

func TestAPoolThatGoesTakesItsMachinesAlong(t *testing.T) {
	onCluster(t, small+" u1", func(t *testing.T, f *fleet) {
		f.remove("u")
		f.refuses(plain, "u1: the config no longer has it")
		f.converges(removing).wantDid(membership, "apply, retire u1, delete u1")
	})
}

func TestAWorkerThatWasMadeAnewIsInstalled(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.host("w1").off = true
		f.wait(time.Minute)
		f.provide(f.one("w1"))
		f.converges(plain).wantDid(membership+" cordon", "install w1")
	})
}

func TestAMemberGetsItsVoteBeforeTheOthersRestart(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		f.addMember("cp4")
		f.setFlag(staticpod.Etcd, "--four")
		f.converges(plain).wantDid(membership,
			"apply, announce cp4, install cp4, promote cp4", each("install *", "cp1 cp2 cp3"))
		wantEqual(t, "members", f.memberNames(), "cp1 cp2 cp3 cp4")
	})
}

func TestAControlPlaneNodeBesideDedicatedEtcdIsNoMember(t *testing.T) {
	onCluster(t, dedicated, func(t *testing.T, f *fleet) {
		f.provide(f.add("cp3"))
		f.remove("cp2")
		f.converges(removing).wantDid(membership, "apply, install cp3, retire cp2, delete cp2")
	})
}

func TestAMemberLeavesBeforeItsSuccessorJoins(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		f.remove("cp3")
		f.addMember("cp4")
		f.converges(removing).wantDid(membership+" cordon",
			"cordon cp3, expel cp3, retire cp3, delete cp3, apply, announce cp4, install cp4, promote cp4")
		wantEqual(t, "members", f.memberNames(), "cp1 cp2 cp4")
	})
}

func TestADeadMemberIsReplaced(t *testing.T) {
	onCluster(t, dedicated, func(t *testing.T, f *fleet) {
		f.host("e1").off = true
		f.remove("e1")
		f.addMember("e4")
		f.converges(removing).wantDid(membership, "expel e1, apply, announce e4, install e4, promote e4")
	})
}

func TestAMemberThatWasMadeAnewTakesItsOwnPlace(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		f.remake("cp1")
		f.refuses(plain, "cp1: it has been made anew", "--allow remove-machines")
		f.one("cp1").join = false
		f.refuses(removing, "cp1: it would start an etcd of its own")
		f.one("cp1").join = true
		f.converges(removing).wantDid(membership, "apply, expel cp1, announce cp1, install cp1, promote cp1")
		wantEqual(t, "members", f.memberNames(), "cp1 cp2 cp3")
	})
}

func TestNoMemberIsRemovedWhileOneThatStaysIsDown(t *testing.T) {
	onCluster(t, dedicated, func(t *testing.T, f *fleet) {
		f.host("e2").sick[staticpod.Etcd] = true
		f.remove("e3")
		f.fails(removing, "etcd on e2 is not healthy").wantDid(membership)
	})
}

func TestAMemberThatDoesNotStartGetsNoVote(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.addMember("cp2")
		f.one("cp2").flags[staticpod.Etcd] = broken
		f.fails(plain, "cp2: ", "has not caught up")
		wantEqual(t, "members", f.memberNames(), "cp1 cp2?")
		f.one("cp2").flags[staticpod.Etcd] = ""
		f.converges(plain).wantDid(membership, "install cp2, promote cp2")
	})
}

func TestNoMemberComesOrGoesWhileEtcdDoesNotListThem(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		f.membersHidden = true
		f.addMember("cp4")
		f.fails(removing, "cp4: ", "so this one is not started").wantDid("install announce")
		f.remove("cp4")
		f.remove("cp3")
		f.fails(removing, "so this one is not stopped").wantDid("cordon expel retire delete")
	})
}
