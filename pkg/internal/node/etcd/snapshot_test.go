package etcd

import (
	"crypto/sha256"
	"encoding/base64"
	"testing"
	"time"
)

const backups = "/var/lib/etcd-backup"

// checksum is the last blob of a snapshot whose data is "database".
var checksum = func() string {
	sum := sha256.Sum256([]byte("database"))
	return string(sum[:])
}()

func stream(blobs ...string) string {
	var text string
	for _, blob := range blobs {
		text += `{"result": {"blob": "` + base64.StdEncoding.EncodeToString([]byte(blob)) + "\"}}\n"
	}
	return text
}

// takeSnapshot has the gateway send a stream, on a day of January 2030.
func (g *gateway) takeSnapshot(t *testing.T, day, keep int, stream string) (string, error) {
	g.with(func() { g.snapshot = stream })
	g.Time.Advance(time.Date(2030, 1, day, 0, 0, 0, 0, time.UTC).Sub(g.Time.Now()))
	return g.client.Snapshot(t.Context(), g.Root+backups, keep)
}

func (g *gateway) wantBackups(t *testing.T, want ...string) {
	t.Helper()
	entries, err := g.ReadDir(backups)
	check(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	wantEqual(t, want, names)
}

func onDay(day string) string { return "etcd-203001" + day + "T000000Z.db" }

func TestASnapshotIsPrivateAndEndsWithItsChecksum(t *testing.T) {
	g := newGateway(t)
	name, err := g.takeSnapshot(t, 1, 1, stream("data", "base", checksum))
	check(t, err)
	wantEqual(t, g.Root+backups+"/"+onDay("01"), name)
	wantEqual(t, "drwx------ ", g.Snapshot()[backups])
	wantEqual(t, "-rw------- database"+checksum, g.Snapshot()[backups+"/"+onDay("01")])
}

func TestTheNewestSnapshotsAreKept(t *testing.T) {
	g := newGateway(t)
	g.Put(backups+"/etcd-mine.db", "")
	take := func(day, keep int) {
		_, err := g.takeSnapshot(t, day, keep, stream("database", checksum))
		check(t, err)
	}
	take(2, 2)
	take(3, 2)
	take(4, 0)
	g.wantBackups(t, onDay("02"), onDay("03"), onDay("04"), "etcd-mine.db")
	take(5, 3)
	g.wantBackups(t, onDay("03"), onDay("04"), onDay("05"), "etcd-mine.db")
	take(1, 2) // the clock has gone back
	g.wantBackups(t, onDay("01"), onDay("05"), "etcd-mine.db")
}

func TestABrokenSnapshotIsNotSavedAndRemovesNone(t *testing.T) {
	g := newGateway(t)
	_, err := g.takeSnapshot(t, 1, 1, stream("database", checksum))
	check(t, err)
	for broken, message := range map[string]string{
		stream():                 "does not end with its own checksum",
		stream("database"):       "does not end with its own checksum",
		stream("data", checksum): "does not end with its own checksum",
		stream("data") + `{"res`: "reading the snapshot",
		stream("data") + `{"error": {"message": "no leader"}}`: "etcd says: no leader",
	} {
		_, err := g.takeSnapshot(t, 2, 1, broken)
		wantError(t, err, message)
	}
	g.refuse("snapshot", "shutting down")
	_, err = g.takeSnapshot(t, 2, 1, stream("database", checksum))
	wantError(t, err, "etcd says: shutting down")
	g.wantBackups(t, onDay("01"))
}
