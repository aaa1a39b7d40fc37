package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// RewriteEncrypted has the API store every encrypted object with the key that it now encrypts with.
func (a Applier) RewriteEncrypted(ctx context.Context) error {
	return a.rewriteAll(ctx, a.Assets.Record.Encryption.Decrypted())
}

// rewriteAll leaves out the objects at the paths in except.
func (a Applier) rewriteAll(ctx context.Context, resources []string, except ...string) error {
	var refusals []string
	for _, resource := range resources {
		refused, err := a.rewrite(ctx, resource, except)
		if err != nil {
			return err
		}
		refusals = append(refusals, refused...)
	}
	if len(refusals) > 0 {
		return fmt.Errorf("the change of encryption is not finished, since the API refuses to write these again; "+
			"fix or delete them, or exempt them from the policy, and run this again:\n%s", strings.Join(refusals, "\n"))
	}
	return nil
}

// rewrite goes on past an object that admission refuses, as a policy that is newer than the object may.
func (a Applier) rewrite(ctx context.Context, resource string, except []string) (refusals []string, err error) {
	var targets []string
	known := false
	err = a.until(ctx, "the list of all "+resource, func(ctx context.Context) error {
		var err error
		targets, known, err = a.API.PathsOfAll(ctx, schema.ParseGroupResource(resource))
		return err
	})
	if err != nil {
		return nil, err
	}
	if !known {
		a.Log("warning: encryption names %s, and the cluster has no such resource yet", resource)
		return nil, nil
	}
	a.Log("writing %d %s again", len(targets), resource)
	for _, target := range targets {
		if slices.Contains(except, target) {
			continue
		}
		err := a.until(ctx, "the API to write "+target, func(ctx context.Context) error {
			err := a.API.Rewrite(ctx, target)
			if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
				refusals = append(refusals, fmt.Sprintf("%s: %v", target, err))
				return nil
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return refusals, nil
}
