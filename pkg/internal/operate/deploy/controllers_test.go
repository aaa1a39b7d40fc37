package deploy_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	waitsForLeader = "waiting for a controller-manager to lead"
	notDrained     = "no controller-manager would replace its pods"
	forEver        = 24 * time.Hour
)

func TestADrainWaitsForAControllerManagerToLead(t *testing.T) {
	for _, wasCordoned := range []bool{false, true} {
		onCluster(t, small, func(t *testing.T, f *fleet) {
			f.editNode("w1", func(node *corev1.Node) { node.Spec.Unschedulable = wasCordoned })
			f.controllersFrom = time.Now().Add(3 * time.Minute)
			f.one("w1").kubelet = "new"
			r := f.succeeds(plain)
			r.wantDid("evict install", "evict web-1, install w1")
			wantText(t, r.log, waitsForLeader)
		})
	}
}

func TestAHealthyDrainSaysNothingOfTheControllerManager(t *testing.T) {
	onCluster(t, small, func(t *testing.T, f *fleet) {
		f.one("w1").kubelet = "new"
		wantEqual(t, "it says so", strings.Contains(f.converges(plain).log, waitsForLeader), false)
	})
}

func TestWithNoControllerManagerOnlyTheControlPlaneGoesOn(t *testing.T) {
	onCluster(t, stacked, func(t *testing.T, f *fleet) {
		f.controllersFrom = time.Now().Add(forEver)
		f.setKubelet("", "new")
		r := f.fails(plain, "w1: ", waitsForLeader, "repair it first")
		r.wantDid("cordon evict install uncordon",
			each("cordon *, install *, uncordon *", "cp1 cp2 cp3"), "cordon w1, uncordon w1")
		wantText(t, r.log, notDrained)
	})
}

func TestWithNoControllerManagerNothingReboots(t *testing.T) {
	for _, name := range []string{"cp1", "w1"} {
		onCluster(t, stacked, func(t *testing.T, f *fleet) {
			f.controllersFrom = time.Now().Add(forEver)
			f.setFile(name, networkFile, "new")
			r := f.fails(reboot, name+": ", waitsForLeader)
			r.wantDid("cordon evict install reboot uncordon", each("cordon *, uncordon *", name))
		})
	}
}

func TestWithNoControllerManagerNoMachineIsRemoved(t *testing.T) {
	for _, name := range []string{"cp3", "w1"} {
		onCluster(t, stacked, func(t *testing.T, f *fleet) {
			f.controllersFrom = time.Now().Add(forEver)
			f.remove(name)
			r := f.fails(removing, name+": ", waitsForLeader)
			r.wantDid("cordon evict expel retire delete uncordon", each("cordon *, uncordon *", name))
		})
	}
}

func TestAControlPlaneNodeWaitsOnlyTwoMinutesForALeader(t *testing.T) {
	for leaderAfter, skipsDrain := range map[time.Duration]bool{110 * time.Second: false, 150 * time.Second: true} {
		onCluster(t, stacked, func(t *testing.T, f *fleet) {
			f.controllersFrom = time.Now().Add(leaderAfter)
			f.one("cp1").kubelet = "new"
			r := f.succeeds(plain)
			wantEqual(t, "with a leader after "+leaderAfter.String()+", it skips the drain",
				strings.Contains(r.log, notDrained), skipsDrain)
		})
	}
}
