package e2e

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/renderer/renderer/e2e/tools"
)

// The unit writes to a pipe, so that a kill follows the line that ends a step at once.
// It waits before its done marker, where the last kill is to land, until the test lets it go on.
const toPipe = `  units:
    - name: render-bootstrap.service
      dropins:
        - name: lab.conf
          contents: |
            [Service]
            StandardError=file:/var/lib/lab/pipe
            RestartSec=1
            ExecStart=sh -c 'until [ -e /var/lib/lab/go-on ]; do sleep 0.2; done'
`

func TestCoreBootstrapSurvivesKills(t *testing.T) {
	c := newCluster(t, shape{cpNodes: 1, noRenderer: true, controlPlane: toPipe})
	if c == nil {
		return
	}
	m := c.cpNodes[0]
	tools.Check(t, syscall.Mkfifo(m.Path("/var/lib/lab/pipe"), 0o600))
	pipe, err := os.OpenFile(m.Path("/var/lib/lab/pipe"), os.O_RDWR, 0)
	tools.Check(t, err)
	lines := bufio.NewScanner(pipe)
	awaitLine := func(want string) {
		t.Helper()
		tools.Check(t, pipe.SetReadDeadline(time.Now().Add(patience)))
		for lines.Scan() {
			if strings.Contains(lines.Text(), want) {
				return
			}
		}
		t.Fatalf("the unit never said %q: %v", want, lines.Err())
	}

	m.PowerOn()
	for range 7 { // more than systemd's usual limit of five starts
		awaitLine("Unable to find image")
	}
	c.Logf("the unit has failed seven times for want of its image; loading that")
	tools.Copy(t, c.RendererImage, m.Path("/var/renderer.tar"))
	m.Must("docker", "load", "--input", "/var/renderer.tar")

	const steps = 8
	for step := 1; step <= steps; step++ {
		next := fmt.Sprintf("step %d of %d", step+1, steps)
		if step == steps {
			next = "is up"
		}
		awaitLine("step 1 of")
		awaitLine(next)
		// The kill is repeated, since it misses if one of the unit's processes has just ended.
		eventually(t, patience, "the unit has died", func() error {
			m.KillUnit("render-bootstrap.service")
			return contains(m.Must("systemctl", "show", "--property=SubState", "render-bootstrap"), "auto-restart")
		})
		c.Logf("killed after step %d", step)
		if step == 3 {
			awaitLine("step 4 of")
			c.Logf("cutting the power")
			m.PowerCut()
			m.PowerOn()
		}
	}
	awaitLine("nothing of this output") // the last kill came before the done marker, so the next run only rejoins
	awaitLine("is up")
	m.Must("touch", "/var/lib/lab/go-on")
	c.awaitWorking()
}
