package install_test

import (
	"path"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/host/hosttest"
)

func TestTakesOverANodeOfRelease020(t *testing.T) {
	const archive = "0.2.0-throwaway-keys.tar.gz"
	synctest.Test(t, func(t *testing.T) {
		// Soon after the archive was made, so that its certificates never expire under the test.
		time.Sleep(time.Until(time.Date(2027, 1, 3, 0, 0, 0, 0, time.UTC)))
		site := hosttest.New(t)
		unpack(t, archive, "site", site)
		released := map[string]string{}
		for _, file := range []string{"cp-1.ign", "etcd-1.ign", "worker-1.yaml"} {
			released[file] = site.Text("/assets/machines/" + file)
		}
		if !strings.Contains(released["cp-1.ign"], `"gzip"`) {
			t.Error("the archive has no compressed config")
		}
		render(t, site.Root+"/cluster.yaml", site.Root+"/assets")

		for file, text := range released {
			n := newNode(t)
			unpack(t, archive, "nodes/"+strings.TrimSuffix(file, path.Ext(file)), n.Fake)
			// The node's own config is found to be in place, but for the one file with an owner, which unpack drops.
			preview := n.preview(decode(t, []byte(text)))
			wantEqual(t, []string{"/etc/agent/agent.conf"}, slices.Concat(preview.Written, preview.Removed))
			wantEqual(t, true, preview.Pending)

			before := n.Snapshot()
			today := decode(t, []byte(site.Text("/assets/machines/"+file)))
			n.install(today)
			after := n.Snapshot()
			wantIn(t, n.Text(replaced+paths.ContainerdConfig), "# The host's own.")
			for name := range before {
				isKey := slices.Contains([]string{".crt", ".key", ".pub"}, path.Ext(name))
				if isKey && after[name] != before[name] {
					t.Errorf("%s: %s has changed", file, name)
				}
			}
			wantEqual(t, 0, n.install(today).Written)
		}
	})
}
