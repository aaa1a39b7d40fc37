package apply

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// dryRun has the API validate every object, and prints what will change. It goes in the order of applying,
// so that it knows by then whether this run changes what an object depends on.
func (r *run) dryRun(ctx context.Context) error {
	var refused diag.Diagnostics
	for _, o := range inApplyOrder(r.objects()) {
		err := r.ask(ctx, "the API to validate "+o.ID().String(), func(ctx context.Context) error {
			return r.preview(ctx, o)
		})
		if diagnostics, final := diag.As(err); final {
			refused = append(refused, diagnostics...)
		} else if err != nil {
			return err
		}
	}
	for _, look := range []func(context.Context) error{r.guardClaims, r.findHolders} {
		if err := r.ask(ctx, "the API to show what is to be pruned", look); err != nil {
			return err
		}
	}
	if err := r.ask(ctx, "the API to show the pools", r.planMachines); err != nil {
		return err
	}
	for _, o := range r.objects() {
		if line := r.describe(o); line != "" {
			r.Print(line)
		}
	}
	r.printPrunes()
	r.printReleases()
	r.machines.print(r.Print)
	return refused.Err()
}

func (r *run) preview(ctx context.Context, o object.Object) error {
	preview, err := r.dryRunObject(ctx, o)
	webhook, silent := kube.SilentWebhook(err)
	switch {
	case err == nil:
	case silent && (r.Preflight || !r.DryRun): // this very output may be what brings the webhook back
		r.Log("warning: %s cannot be validated yet: %v", o.ID(), err)
		r.unchecked[o.ID()] = webhook
	case r.awaitsOtherChange(o, err):
		if preview.Live != nil {
			preview.Action = change.Update
		}
	default:
		return err
	}
	r.previews[o.ID()] = preview
	if preview.Action == change.Remake {
		if err := r.planRecreation(o, preview); err != nil {
			return err
		}
	}
	if kind, defines := o.DefinedKind(); defines && preview.Action != kube.Unchanged && !r.isBlocked(o) {
		r.redefined[kind] = r.Clock.Now()
	}
	return nil
}

// admissionInputs has, by the words of a built-in admission plugin's denial, the kind of object that it went by.
var admissionInputs = map[string]string{
	"service account":      "ServiceAccount",
	"PriorityClass":        "PriorityClass",
	"RuntimeClass":         "RuntimeClass",
	"exceeded quota":       "ResourceQuota",
	"violates PodSecurity": "Namespace",
}

// awaitsOtherChange reports whether the server refused an object because of another, which this run changes first.
func (r *run) awaitsOtherChange(o object.Object, err error) bool {
	if isFinal(err) {
		return r.redefined.has(o)
	}
	if !apierrors.IsForbidden(err) {
		return false
	}
	for words, kind := range admissionInputs {
		if strings.Contains(err.Error(), words) && r.changesAny(kind) {
			return true
		}
	}
	return false
}

func (r *run) changesAny(kind string) bool {
	for id, preview := range r.previews {
		if id.Kind == kind && preview.Action != kube.Unchanged {
			return true
		}
	}
	return false
}

// describe returns "" for an object that stays as it is, or of which that is not known.
func (r *run) describe(o object.Object) string {
	preview := r.previews[o.ID()]
	switch {
	case preview.Action == kube.Unchanged:
		return ""
	case r.isBlocked(o):
		return fmt.Sprintf("keep %s, which cannot be changed in place", o.ID())
	case preview.Action == change.Remake:
		if _, loss := r.toRecreate(o, preview); loss != "" {
			return fmt.Sprintf("%s %s; %s", preview.Action, o.ID(), loss)
		}
	}
	return fmt.Sprintf("%s %s", preview.Action, o.ID())
}
