package preflight

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

// summarizeObjects gets no verdicts if the API server did not run.
func (p *Preflight) summarizeObjects(verdicts []trial.ObjectVerdict) {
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
		case len(verdict.Causes) > 0 && p.dependsOnOthers(o, verdict.Causes):
			p.unchecked("%s: it needs an object that the output does not create", o.ID())
			continue
		case len(verdict.Causes) == 0:
			accepted++
		}
		for _, cause := range verdict.Causes {
			refusal := p.set.Errorf(o, cause.Field, "the API server refuses it: %s", describe(o, cause))
			p.errors = append(p.errors, refusal)
		}
	}
	p.checked = append(p.checked, fmt.Sprintf("%d objects", accepted))
}

// dependsOnOthers reports whether a refusal may be for want of what something else creates, in a config that
// says there is such a thing.
func (p *Preflight) dependsOnOthers(o object.Object, causes []trial.Cause) bool {
	isMistake := func(c trial.Cause) bool { return !absence.MatchString(c.Message) }
	isWaived := slices.Contains(p.Cluster.Config.Allow, config.ExternalDependencies)
	return isWaived && (o.IsPartial() || !slices.ContainsFunc(causes, isMistake))
}

var absence = regexp.MustCompile(`^Required value|not found$|^.* is forbidden: no \w+ with name`)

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
