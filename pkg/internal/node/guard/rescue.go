package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/boot"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// rescuer seeds and withdraws this control-plane node's bootstrap pods. What it has seeded is on
// disk, so it carries on after a kill of its own, of `render start` or of bootkube.
type rescuer struct {
	plane    *boot.Plane
	hostname string
	log      progress.Log
	judges   map[string]*judge
}

func newRescuer(plane *boot.Plane, hostname string, log progress.Log) *rescuer {
	return &rescuer{plane, hostname, log, map[string]*judge{}}
}

// tend holds the lock for one look only, so that a bootstrap can always get it.
func (r *rescuer) tend(ctx context.Context) error {
	lock, err := durable.TryLock(paths.State)
	if lock == nil {
		clear(r.judges) // what they remember will be out of date
		return err
	}
	defer lock.Close()
	for _, program := range staticpod.Plane {
		err = errors.Join(err, r.tendProgram(ctx, program))
	}
	if boot.Seeded(staticpod.APIServer) {
		return errors.Join(err, r.plane.AwaitAPI(ctx))
	}
	return err
}

func (r *rescuer) tendProgram(ctx context.Context, program string) error {
	if r.judges[program] == nil {
		r.judges[program] = &judge{elected: program != staticpod.APIServer}
	}
	s := sight{seeded: boot.Seeded(program), health: sick}
	err := r.plane.Probe(ctx, program)
	if err == nil && program == staticpod.APIServer && !s.seeded {
		err = r.plane.API.Probe(ctx, "/readyz") // loopback alone is of no use to anyone
	}
	if err == nil {
		s.health = ready
	} else if boot.Absent(err) {
		s.health = absent
	}
	if r.judges[program].elected {
		s.lease = r.lease(ctx, program)
	}
	if s.now = time.Now(); ctx.Err() != nil {
		return ctx.Err()
	}
	switch action, why := r.judges[program].decide(s); action {
	case seed:
		r.log("%s needs a stand-in: %s", program, why)
		rendered, err := os.ReadFile(path.Join(paths.RenderedPods, boot.PodFile(program)))
		if err != nil {
			return err
		}
		return r.plane.Seed(program, rendered)
	case withdraw:
		r.log("%s needs no stand-in: %s", program, why)
		return r.plane.Withdraw(program)
	}
	return nil
}

const leaseTimeout = 2 * time.Second

func (r *rescuer) lease(ctx context.Context, program string) *leaseSight {
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	lease, err := kube.Get[coordinationv1.Lease](ctx, r.plane.API, kube.SystemLeases+"/"+program)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil
	}
	holder := ptr.Deref(lease.Spec.HolderIdentity, "") // the host's name, _ and a random part
	if holder == "" {
		return &leaseSight{}
	}
	return &leaseSight{renewal: fmt.Sprint(holder, lease.Spec.RenewTime), elsewhere: !strings.HasPrefix(holder, r.hostname+"_")}
}
