package status

import (
	"context"
	"fmt"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/rotation"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// Rotation is one root that has been rotated, or is being. Its problems are what keeps it in its phase.
type Rotation struct {
	Root record.Root `json:"root"`
	// Phase is the cluster's, or empty if the API does not say. WantedPhase is the output's.
	Phase       record.Phase `json:"phase"`
	WantedPhase record.Phase `json:"wantedPhase"`
	Check
}

func (c Checker) checkRotations(ctx context.Context, cluster *survey.Cluster) []Rotation {
	view := rotation.View{Assets: c.Surveyor.Assets, Cluster: cluster}
	var err error
	if cluster.API != nil && cluster.Bootstrapped {
		view.Progress, err = rotation.ProgressIn(cluster.RecordData)
	}
	var rotations []Rotation
	for _, root := range view.Roots() {
		r := Rotation{Root: root, WantedPhase: view.Wanted(root).Phase(), Check: newCheck(unknown)}
		if err != nil {
			r.add(err.Error())
		} else if view.Progress != nil {
			r.check(ctx, view)
		}
		rotations = append(rotations, r)
	}
	return rotations
}

func (r *Rotation) check(ctx context.Context, view rotation.View) {
	stage := view.Progress[r.Root].Stage
	r.Phase = stage.Phase()
	r.State = "at the phase " + stage.String()
	if wanted := view.Wanted(r.Root); wanted != stage {
		r.add(fmt.Sprintf("this output is at the phase %s, which no deploy has begun", wanted))
	}
	dependents, err := view.Dependents(ctx, r.Root)
	if err != nil {
		r.add(err.Error())
	}
	for _, d := range dependents {
		r.add(d.Message)
	}
	switch {
	case len(dependents) > 0 || err != nil:
	case stage.Rotating():
		r.State += ", and ready for the next"
	case stage.Step > 0:
		r.State = "finished"
	}
}
