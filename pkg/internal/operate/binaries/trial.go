package binaries

import (
	"context"
	"slices"

	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/model/trial"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// runTrial takes the programs one at a time, so that how long one takes does not depend on the others.
func runTrial(ctx context.Context, t trial.Trial) (trial.Result, error) {
	var result trial.Result
	admin, err := kube.FromPEM(t.Admin.CA, t.Admin.Cert, t.Admin.Key).Connect(t.Admin.Server)
	if err != nil {
		return result, err
	}
	try := func(ctx context.Context, p trial.Program) (trial.Verdict, error) {
		verdict, running, err := launch(ctx, p, admin)
		running.stop()
		return verdict, err
	}
	up := map[string]bool{"": true}
	for _, p := range t.Programs {
		if !up[p.Needs] {
			result.Programs = append(result.Programs, trial.Verdict{Outcome: trial.Skipped})
			continue
		}
		verdict, running, err := launch(ctx, p, admin)
		if err != nil {
			return result, err
		}
		defer running.stop()
		up[p.Name] = verdict.Outcome == trial.Passed
		isNeeded := slices.Contains([]string{staticpod.Etcd, staticpod.APIServer}, p.Name)
		if !isNeeded || !up[p.Name] {
			running.stop()
		}
		verdict.Culprits, err = culprits(ctx, p, verdict, try)
		if err != nil {
			return result, err
		}
		result.Programs = append(result.Programs, verdict)
	}
	if up[staticpod.APIServer] {
		result.Objects, err = submitAll(ctx, admin, t.Objects)
	}
	return result, err
}

// launch starts a program and waits for its verdict. The caller stops the process, which is nil after an error.
func launch(ctx context.Context, p trial.Program, admin *kube.Client) (trial.Verdict, *process, error) {
	if p.Needs == staticpod.APIServer {
		releaseLease(ctx, admin, p.Name)
	}
	isWhole := p.StandaloneArgs == nil
	running, err := start(ctx, p, isWhole)
	if err != nil {
		return trial.Verdict{}, nil, err
	}
	verdict := running.await(ctx)
	if err := ctx.Err(); err != nil {
		running.stop()
		return verdict, nil, err
	}
	if isWhole || verdict.Outcome != trial.Passed {
		return verdict, running, nil
	}
	running.stop()
	p.Args = p.StandaloneArgs
	p.StandaloneArgs = nil
	return launch(ctx, p, admin)
}

// releaseLease spares a program the wait for the lease of its earlier run. If there was none, or this fails, that
// costs only time.
func releaseLease(ctx context.Context, admin *kube.Client, program string) {
	patch := map[string]map[string]string{"spec": {"holderIdentity": ""}}
	_ = kube.Merge(ctx, admin, "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/"+program, patch)
}
