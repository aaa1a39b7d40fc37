package preflight

import (
	"fmt"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

// judgeObjects gets no verdicts if the API server did not run.
func (p *Preflight) judgeObjects(verdicts []trial.ObjectVerdict) {
	if len(verdicts) == 0 {
		p.unchecked("%d objects: they need kube-apiserver to run", len(p.objects))
		return
	}
	accepted := 0
	for i, verdict := range verdicts {
		o := p.objects[i]
		switch {
		case verdict.Unchecked != "":
			p.unchecked("%s: %s", o.ID(), verdict.Unchecked)
		case len(verdict.Causes) == 0:
			accepted++
		}
		for _, cause := range verdict.Causes {
			p.errors = append(p.errors, p.set.Errorf(o, cause.Field, "the API server refuses it: %s", describe(o, cause)))
		}
	}
	p.checked = append(p.checked, fmt.Sprintf("%d objects", accepted))
}

// describe quotes no value of a Secret.
func describe(o object.Object, cause trial.Cause) string {
	message := cause.Message
	if o.IsSecret() || len(o.SecretValues) > 0 {
		message = "the reason may quote a secret value, and is not shown"
	}
	if cause.Field == "" || cause.Field == "<nil>" {
		return strings.Join(strings.Fields(message), " ")
	}
	return cause.Field + ": " + message
}
