// Package rotation follows the rotations of a running cluster: where each root stands, what still depends on the
// version before, and how the cluster's objects are brought along. `render status` prints that, and `render deploy`
// acts on it.
//
// The rules are in model/change. What depends on an old version is found anew at each look, as far as it shows.
// Only the rest is remembered, in the record's ConfigMap.
package rotation

import (
	"context"
	"encoding/json"
	"path"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// Progress has each root that a cluster has begun to rotate.
type Progress map[record.Root]change.RootProgress

// ProgressIn takes the data of the record's ConfigMap. A cluster that no deploy has rotated yet is where it was
// bootstrapped.
func ProgressIn(data map[string]string) (Progress, error) {
	progress := Progress{}
	if text, isStored := data[record.RotationKey]; isStored {
		if json.Unmarshal([]byte(text), &progress) != nil || progress == nil {
			return nil, diag.Errorf("the key %s of the ConfigMap kube-system/%s is damaged; "+
				"remove it, and deploy again", record.RotationKey, record.ConfigMapName)
		}
		return progress, nil
	}
	running, err := record.Parse(data)
	for root, stage := range running.Roots {
		progress[root] = change.RootProgress{}.Enter(root, stage)
	}
	return progress, err
}

// Store writes it to the cluster.
func (p Progress) Store(ctx context.Context, api *kube.Client) error {
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return api.SetData(ctx, record.ConfigMapName, map[string]string{record.RotationKey: string(text)})
}

// View is a cluster's rotations, seen from one output. The machines are as the survey last found them.
type View struct {
	Assets   *apply.Assets
	Cluster  *survey.Cluster
	Progress Progress
}

// Wanted returns the output's stage of a root.
func (v View) Wanted(root record.Root) record.Stage { return v.Assets.Record.Roots[root] }

// Roots returns those that the output or the cluster has begun to rotate.
func (v View) Roots() []record.Root {
	return slices.DeleteFunc(slices.Clone(record.Roots), func(root record.Root) bool {
		onMachine := slices.ContainsFunc(v.keepers(root), func(m *survey.Machine) bool {
			return stageOf(m, root).Step > 0
		})
		progress := v.Progress[root]
		return v.Wanted(root).Step == 0 && progress.Stage.Step == 0 && !progress.Owed && !onMachine
	})
}

// holders returns the installed machines whose files change with a root.
func (v View) holders(root record.Root) []*survey.Machine {
	return slices.DeleteFunc(slices.Clone(v.Cluster.Machines), func(m *survey.Machine) bool {
		return !m.Installed() || !slices.Contains(m.Config.Identity.HeldRoots(), root)
	})
}

// keepers returns those of the holders that are control-plane or etcd nodes.
func (v View) keepers(root record.Root) []*survey.Machine {
	return slices.DeleteFunc(v.holders(root), func(m *survey.Machine) bool { return m.Role == change.Worker })
}

// ControlPlaneHas reports whether every control-plane node that has been set up answers, and has a stage's files.
func (v View) ControlPlaneHas(root record.Root, stage record.Stage) bool {
	return !slices.ContainsFunc(v.controlPlane(), func(m *survey.Machine) bool {
		return m.Report == nil || stageOf(m, root) != stage
	})
}

// ControlPlaneIsAt is ControlPlaneHas, once the nodes' programs work with those files.
func (v View) ControlPlaneIsAt(root record.Root, stage record.Stage) bool {
	return v.ControlPlaneHas(root, stage) && !slices.ContainsFunc(v.controlPlane(), isUnsettled)
}

func (v View) controlPlane() []*survey.Machine {
	return slices.DeleteFunc(slices.Clone(v.Cluster.Machines), func(m *survey.Machine) bool {
		isBare := m.Report != nil && m.Report.Bare()
		return m.Role != change.ControlPlane || m.Config == nil || isBare
	})
}

// stageOf takes a machine that has answered.
func stageOf(m *survey.Machine, root record.Root) record.Stage {
	return m.Report.Identity().Roots[root]
}

// isUnsettled is true of a machine whose programs may not have read its present files yet.
func isUnsettled(m *survey.Machine) bool {
	return m.Report.InstallPending() || len(m.Report.OwedRestarts()) > 0 || m.Unverified()
}

// trusted returns a public file of the output, which has each version of its root that is trusted.
func (v View) trusted(name string) []byte {
	return v.Assets.Files[path.Join(asset.TLS, string(pki.APIServer), name)].Data
}
