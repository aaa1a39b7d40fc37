package etcd

import (
	"crypto/sha256"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func stream(blobs ...string) *strings.Reader {
	var text string
	for _, blob := range blobs {
		text += `{"result": {"blob": "` + base64.StdEncoding.EncodeToString([]byte(blob)) + "\"}}\n"
	}
	return strings.NewReader(text)
}

func TestKeepsTheNewestAndNeverABrokenOne(t *testing.T) {
	dir, sum := t.TempDir(), sha256.Sum256([]byte("database"))
	if err := os.WriteFile(filepath.Join(dir, "etcd-mine.db"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	day := func(n int) time.Time { return time.Date(2030, 1, n, 0, 0, 0, 0, time.UTC) }
	for n := 1; n <= 3; n++ {
		name, err := save(t.Context(), dir, 2, day(n), stream("data", "base", string(sum[:])))
		if data, _ := os.ReadFile(name); err != nil || string(data) != "database"+string(sum[:]) {
			t.Fatalf("%v: %q", err, data)
		}
	}
	for _, broken := range []*strings.Reader{stream(), stream("data"), stream("data", string(sum[:])), strings.NewReader(`{"error": {"message": "no leader"}}`)} {
		if _, err := save(t.Context(), dir, 1, day(4), broken); err == nil {
			t.Error("a broken snapshot was saved")
		}
	}
	names, _ := filepath.Glob(dir + "/*")
	if diff := cmp.Diff([]string{dir + "/etcd-20300102T000000Z.db", dir + "/etcd-20300103T000000Z.db", dir + "/etcd-mine.db"}, names); diff != "" {
		t.Error(diff)
	}
}
