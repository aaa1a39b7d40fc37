package rotation

import (
	"flag"
	"fmt"
	"os"
	"testing"
	"testing/synctest"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/deploy"
)

var (
	seeds     = flag.Int("seeds", 6, "how many random orders to try")
	firstSeed = flag.Int("first-seed", 0, "the seed of the first")
)

const movesPerSeed = 16

func onWorld(t *testing.T, config string, seed int, test func(*world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(newWorld(t, config, seed)) })
}

func TestAnyOrderKeepsEveryHolderTrusted(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			onWorld(t, []string{stacked, dedicated}[seed%2], seed, func(w *world) {
				o := &operator{world: w, roots: [][]string{{"all"}, {"ca"}, {"all"}, nil}[seed/2%4]}
				o.commit()
				for range movesPerSeed {
					o.move()
				}
				o.finish()
			})
		})
	}
}

// operator has not read the manual, and does not wait for anything.
type operator struct {
	*world
	// roots are those to rotate. With none, each move takes some at random.
	roots   []string
	outputs []*apply.Assets
	// committed is a copy of the secrets that the cluster has been given last.
	committed string
}

func (o *operator) move() {
	if o.random.IntN(6) == 0 {
		o.setPower(o.site.Hosts[o.hosts["w1"].address] == nil)
	}
	for range []int{0, 1, 1, 1, 1, 1, 2, 4}[o.random.IntN(8)] {
		o.rotateSome()
	}
	o.render()
	o.outputs = append(o.outputs, o.output)
	if o.random.IntN(5) == 0 { // a colleague's checkout
		stale := o.outputs[o.random.IntN(len(o.outputs))]
		if _, err := o.tryDeploy(stale, deploy.Options{DryRun: true}, -1); !isRefusal(err) {
			o.adopt(stale)
		}
	}
	options := []deploy.Options{{}, {}, {}, {}, {Pools: []string{"control-plane"}}, {Nodes: []string{"w0"}}}
	killAfter := []int{-1, -1, o.random.IntN(20)}[o.random.IntN(3)]
	before := o.data(recordPath)[record.RotationKey]
	_, err := o.tryDeploy(o.output, options[o.random.IntN(len(options))], killAfter)
	switch {
	case o.data(recordPath)[record.RotationKey] != before:
		o.commit()
	case isRefusal(err) && o.random.IntN(4) > 0:
		o.revert()
		_, _ = o.tryDeploy(o.output, deploy.Options{}, -1) // checkTrust judges it
	}
}

func isRefusal(err error) bool {
	_, badInput := diag.As(err)
	return badInput
}

func (o *operator) rotateSome() {
	args := o.roots
	if args == nil {
		args = []string{string(record.Roots[o.random.IntN(len(record.Roots))]), "encryption", "service-account"}
	}
	if o.random.IntN(4) == 0 {
		args = append([]string{"--back"}, args...)
	}
	if exit, messages := o.tryRotate(args...); exit != 0 {
		o.want(messages, "there is none to take back")
	}
}

// Each output's secrets are kept under its revision, as git would have them.
func (o *operator) copyOf(output *apply.Assets) string { return o.path("secrets-" + output.Revision) }

func (o *operator) render() {
	o.world.render()
	if _, err := os.Stat(o.copyOf(o.output)); err != nil {
		o.check(os.CopyFS(o.copyOf(o.output), os.DirFS(o.path("out/secrets"))))
	}
}

func (o *operator) commit() {
	o.render()
	o.committed = o.copyOf(o.output)
}

func (o *operator) adopt(output *apply.Assets) { o.checkOut(o.copyOf(output)) }

func (o *operator) revert() { o.checkOut(o.committed) }

func (o *operator) checkOut(dir string) {
	o.note("check out earlier secrets")
	o.check(os.RemoveAll(o.path("out/secrets")))
	o.check(os.CopyFS(o.path("out/secrets"), os.DirFS(dir)))
	o.render()
}

// finish shows that no order has left the cluster stuck: each rotation can be brought to its end.
func (o *operator) finish() {
	o.setPower(true)
	o.revert()
	o.deploy(deploy.Options{})
	for range record.PhasesPerRotation - 1 {
		var unfinished []string
		for _, root := range record.Roots {
			if o.output.Record.Roots[root].Rotating() {
				unfinished = append(unfinished, string(root))
			}
		}
		if len(unfinished) > 0 {
			o.phase(unfinished...)
		}
	}
	o.want(o.deploy(deploy.Options{}), "Nothing to do.")
}
