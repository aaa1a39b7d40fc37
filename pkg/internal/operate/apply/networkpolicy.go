package apply

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

var policyAgent = object.ID{Group: "apps", Kind: "DaemonSet", Namespace: "kube-system", Name: "kube-network-policies"}

const (
	failOpenAnnotation = "renderer/fail-open"
	// failOpenPatch replaces every pod at once, since one that cannot start must not hold up the others.
	// It drops the check of the kernel, which may be why the agent has to go.
	failOpenPatch = `{"spec": {
		"updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": "100%"}},
		"template": {
			"metadata": {"annotations": {"` + failOpenAnnotation + `": "true"}},
			"spec": {"initContainers": null}
		}
	}}`
	failOpenPatience = 3 * time.Minute
)

// openPolicyAgent comes before the agent of network.policy is pruned. The agent leaves its rules in the kernel, and
// they drop what no agent has let through. So it runs once more, to write rules that let that pass.
func (r *run) openPolicyAgent(ctx context.Context) error {
	if !slices.ContainsFunc(r.prunable(), func(e *entry) bool { return e.ID == policyAgent }) {
		return nil
	}
	var agent *object.Object
	err := r.until(ctx, "the API to take the last change to "+policyAgent.String(), func(ctx context.Context) error {
		var err error
		agent, err = r.setFailOpen(ctx)
		return err
	})
	if err != nil || agent == nil {
		return err
	}
	watched := rollout{Applier: r.Applier, object: *agent}
	err = r.within(ctx, failOpenPatience, policyAgent.String()+" to stop enforcing", watched.check)
	if err == nil || ctx.Err() != nil {
		return err
	}
	r.Log("warning: %s has not restarted on every node (%v); if pods on such a node lose connections, "+
		"run `nft delete table inet kube-network-policies` there, or reboot it", policyAgent, err)
	return nil
}

// setFailOpen returns nil if the agent is gone, or is not the built-in one.
func (r *run) setFailOpen(ctx context.Context) (*object.Object, error) {
	live, err := r.API.Find(ctx, appsv1.SchemeGroupVersion.WithKind(policyAgent.Kind), policyAgent)
	if live == nil {
		return nil, err
	}
	setting := object.TextAt(live.Object, "spec", "template", "metadata", "annotations", failOpenAnnotation)
	if !kube.IsOwn(live) || setting == "" {
		return nil, nil
	}
	agent, err := object.From(live)
	if err != nil {
		return nil, err
	}
	return &agent, kube.Merge(ctx, r.API, kube.SystemDaemonSets+"/"+policyAgent.Name, json.RawMessage(failOpenPatch))
}
