package deploy_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/operate/deploy"
	"github.com/renderer/renderer/pkg/internal/operate/remote"
)

func (n network) lock(holder string) *deploy.SSHLock {
	lock := &deploy.SSHLock{SSH: n.ssh, File: "the lock's file", Holder: holder}
	n.t.Cleanup(lock.Release)
	return lock
}

func TestTwoDeploysExcludeEachOther(t *testing.T) {
	const holder = `ada's "laptop" $HOME 100%`
	n := newNetwork(t, "cp1", "cp2")
	first := n.lock(holder)
	second := n.lock("bob")
	for _, host := range []string{"cp1", "cp2", "cp1"} {
		check(t, first.Take(t.Context(), root(host)))
	}
	wantEqual(t, "the first holds it", first.Held(), true)
	wantError(t, second.Take(t.Context(), root("cp2")), "another deploy is at work, that of "+holder+";")
	wantEqual(t, "the second holds it", second.Held(), false)
	wantEqual(t, "the holder is on a command line", strings.Contains(n.read("command-lines"), "laptop"), false)

	first.Release()
	wantEqual(t, "the first still holds it", first.Held(), false)
	check(t, second.Take(t.Context(), root("cp2")))
	wantError(t, first.Take(t.Context(), root("cp2")), "that of bob;")
}

func TestTheLockOfAKilledDeployLapses(t *testing.T) {
	n := newNetwork(t, "cp1")
	ctx, kill := context.WithCancel(t.Context())
	check(t, n.lock("ada").Take(ctx, root("cp1")))
	kill()
	second := n.lock("bob")
	second.Patience = time.Minute
	check(t, second.Take(t.Context(), root("cp1")))
}

func TestALockThatCannotBeTaken(t *testing.T) {
	n := newNetwork(t, "cp1")
	lock := n.lock("ada")
	wantEqual(t, "unreachable", remote.IsUnreachable(lock.Take(t.Context(), root("cp2"))), true)

	lock.File = "no/such/directory"
	wantError(t, lock.Take(t.Context(), root("cp1")), "cannot lock no/such/directory")

	n.write("ssh", "exit 0")
	wantError(t, lock.Take(t.Context(), root("cp1")), "cp1 did not answer when asked for the lock")
	wantEqual(t, "held", lock.Held(), false)
}
