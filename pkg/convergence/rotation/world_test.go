// Package rotation has only tests. They run `render rotate`, renders and deploys in any order, and after every change
// to the cluster they verify each credential against each peer that it is shown to.
//
// The secrets, the render and the deploy are the real ones, and so are the certificates. The machines, the API and
// the controller-manager are models, and the time is that of testing/synctest.
package rotation

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/renderer/renderer/pkg/cli"
	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/outdir"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/deploy"
	"github.com/renderer/renderer/pkg/internal/operate/status"
	"github.com/renderer/renderer/pkg/internal/operate/survey/surveytest"
)

const stacked = `apiVersion: renderer/v1
kind: ClusterConfig
name: demo
kubernetes: "1.34"
api: {endpoint: api.example.com}
allow: [even-etcd]
controlPlane:
  nodes: [{name: m0, address: 192.0.2.10}, {name: m1, address: 192.0.2.11}]
pools:
  - name: workers
    nodes: [{name: w0, address: 192.0.2.20}, {name: w1, address: 192.0.2.21}]
`

const dedicated = stacked + "etcd: {nodes: [{name: e0, address: 192.0.2.30}, {name: e1, address: 192.0.2.31}]}\n"

// world is a running cluster, and its operator.
type world struct {
	t      *testing.T
	dir    string
	random *rand.Rand
	output *apply.Assets

	// mutex guards the rest while a deploy is running.
	mutex sync.Mutex
	site  *surveytest.Site
	// hosts are by name, and has those too that are off.
	hosts map[string]*host
	pods  map[string]*pod
	// storedBy is the name of the key that has encrypted the Secret.
	storedBy   string
	joinTokens []string
	// publishesChain is true if the controller-manager gives pods lastChain, and not the CA that it signs with.
	publishesChain         bool
	lastChain              []byte
	snapshots, podsStarted int
	// isCutOffOnPurpose turns checkTrust off.
	isCutOffOnPurpose bool
	// podsAreRestored turns off the checks of pods until the next apply, which would wait for them to work.
	podsAreRestored bool
	// hasNoLeader is true while no controller-manager renews its lease.
	hasNoLeader bool
	// leaderStopsWith, if set, names the pod at whose eviction the controller-manager stops leading.
	leaderStopsWith string
	verified        map[[sha256.Size]byte]bool
	// dropsLoginAfter, if set, is the end of a deploy's line. The first probe after that line gets no answer.
	dropsLoginAfter string
	dropsNextLogin  atomic.Bool
	// changesLeft is how many changes the deploy that is running makes before it is killed. It is negative for never.
	changesLeft int
	kill        context.CancelFunc
	story       []string
}

func newWorld(t *testing.T, config string, seed int) *world {
	w := &world{t: t, dir: t.TempDir(), random: rand.New(rand.NewPCG(16, uint64(seed))), changesLeft: -1}
	w.verified = map[[sha256.Size]byte]bool{}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("what happened:\n%s", strings.Join(w.story, "\n"))
		}
	})
	w.write("cluster.yaml", config)
	w.render()
	w.boot()
	w.checkTrust()
	return w
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) note(format string, args ...any) {
	w.story = append(w.story, fmt.Sprintf(format, args...))
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) write(name, text string) { w.check(os.WriteFile(w.path(name), []byte(text), 0o600)) }

// command returns the exit status, and all that was printed.
func (w *world) command(args ...string) (int, string) {
	var messages bytes.Buffer
	exit := cli.Run(w.t.Context(), args, cli.Streams{Out: &messages, Err: &messages})
	return exit, messages.String()
}

func (w *world) tryRotate(args ...string) (int, string) {
	w.note("rotate %s", strings.Join(args, " "))
	return w.command(slices.Concat([]string{"rotate", "--secrets", w.path("out/secrets")}, args)...)
}

func (w *world) rotate(args ...string) string {
	w.t.Helper()
	exit, messages := w.tryRotate(args...)
	if exit != 0 {
		w.t.Fatal(messages)
	}
	return messages
}

func (w *world) render() {
	w.t.Helper()
	w.note("render")
	if exit, messages := w.command("--config", w.path("cluster.yaml"), "--out", w.path("out")); exit != 0 {
		w.t.Fatal(messages)
	}
	files, err := outdir.Read(w.t.Context(), w.path("out"), func(string) {})
	w.check(err)
	w.output, err = apply.NewAssets(w.path("out"), files)
	w.check(err)
}

var errKilled = errors.New("killed")

// tryDeploy returns all that the deploy has said. killAfter is negative for one that is not killed.
func (w *world) tryDeploy(output *apply.Assets, options deploy.Options, killAfter int) (string, error) {
	ctx, kill := context.WithCancel(w.t.Context())
	defer kill()
	w.kill = kill
	w.changesLeft = killAfter
	var said []string
	var saying sync.Mutex
	log := func(format string, args ...any) {
		saying.Lock()
		defer saying.Unlock()
		line := fmt.Sprintf(format, args...)
		said = append(said, line)
		if w.dropsLoginAfter != "" && strings.HasSuffix(line, w.dropsLoginAfter) {
			w.dropsNextLogin.Store(true)
		}
	}
	surveyor := w.site.Surveyor(output)
	surveyor.Prober = w
	deployer := deploy.Deployer{
		Surveyor: surveyor,
		Agents:   w,
		Lock:     noLock{},
		Apply:    w.applier(output),
		Version:  buildinfo.Version,
		Clock:    clock.System{},
		Print:    func(line string) { log("%s", line) },
		Log:      log,
	}
	options.Timeout = time.Minute
	options.MaxUnavailable = intstr.FromInt32(1)
	w.note("deploy %v with %+v, killed after %d changes", output.Record.Roots, options, killAfter)
	_, err := deployer.Run(ctx, options)
	if ctx.Err() != nil {
		err = errKilled
	}
	w.changesLeft = -1
	w.note("  the deploy ends with: %v", err)
	w.checkTrust()
	return strings.Join(said, "\n"), err
}

func (w *world) deploy(options deploy.Options) string {
	w.t.Helper()
	said, err := w.tryDeploy(w.output, options, -1)
	if err != nil {
		w.t.Fatalf("%v\n%s", err, said)
	}
	return said
}

// phase does what the manual says for one.
func (w *world) phase(args ...string) string {
	w.t.Helper()
	w.rotate(args...)
	w.render()
	return w.deploy(deploy.Options{})
}

// wantRefusal expects bad input with all of these words, and no change to a machine.
func (w *world) wantRefusal(output *apply.Assets, options deploy.Options, words ...string) {
	w.t.Helper()
	said, err := w.tryDeploy(output, options, 0)
	if _, badInput := diag.As(err); !badInput {
		w.t.Fatalf("got %v, want a refusal\n%s", err, said)
	}
	w.want(err.Error(), words...)
}

func (w *world) want(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// status returns the lines of `render status` that are about rotations.
func (w *world) status() string {
	surveyor := w.site.Surveyor(w.output)
	surveyor.Prober = w
	found, err := status.Checker{Surveyor: surveyor, Build: w.Build, Now: time.Now()}.Check(w.t.Context())
	w.check(err)
	_, text, _ := strings.Cut(string(found.Text()), "Rotation of ")
	text, _, _ = strings.Cut(text, "\n\n")
	return text
}
