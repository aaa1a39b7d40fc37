package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/change"
)

func TestASummaryThatCannotFitStillCountsWhatGoes(t *testing.T) {
	plan := change.Plan{Effect: change.Destroy}
	for i := range 10_000 {
		name := fmt.Sprint("a-worker-with-a-long-name-", i)
		effect := []change.Effect{change.Destroy, change.Install}[i%2]
		plan.Machines = append(plan.Machines, change.Machine{Name: name, Outcome: change.Outcome{Effect: effect}})
	}
	text := Report{plan: plan, changes: []*fileChange{{from: "a"}}}.Markdown()
	lines := strings.Split(text, "\n")
	if len(text) > 65_536 {
		t.Errorf("%d characters", len(text))
	}
	if !strings.Contains(lines[1], "Machines to retire") || !strings.Contains(lines[1], "5000 in all") {
		t.Errorf("the second line is %.100s", lines[1])
	}
}
