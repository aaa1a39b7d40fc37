package kube

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// The server has no status reason for a webhook's failure, only these words.
var (
	admissionFailure  = regexp.MustCompile(`failed calling webhook "([^"]+)"`)
	conversionFailure = regexp.MustCompile(`conversion webhook for .* failed`)
)

// SilentWebhook reports whether a request failed because a webhook did not answer the API server.
// It returns the name of an admission webhook. One for conversion has none.
func SilentWebhook(err error) (name string, silent bool) {
	if err == nil {
		return "", false
	}
	if match := admissionFailure.FindStringSubmatch(err.Error()); match != nil {
		return match[1], true
	}
	return "", conversionFailure.MatchString(err.Error())
}

// IsOtherCA reports whether a request failed because the client and the server do not trust each other.
func IsOtherCA(err error) bool {
	_, unknownCA := errors.AsType[x509.UnknownAuthorityError](err)
	return unknownCA || apierrors.IsUnauthorized(err)
}

// isDenied reports whether an admission webhook or policy has looked at the object, and said no.
func isDenied(err error) bool {
	text := err.Error()
	denied := strings.Contains(text, "denied the request") || strings.Contains(text, "denied request")
	return denied && apierrors.IsForbidden(err)
}

// applyError makes a refusal final, and keeps the server from quoting a Secret.
func applyError(o object.Object, err error) error {
	if _, silent := SilentWebhook(err); silent {
		return err
	}
	// The server reports a field that the schema lacks as an internal error.
	unknownField := strings.Contains(err.Error(), "failed to create typed patch object")
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || unknownField {
		return refusal(o, err)
	}
	reason := apierrors.ReasonForError(err)
	if reason == "" || reason == metav1.StatusReasonNotFound {
		return err
	}
	return withoutValues(o, err)
}

func refusal(o object.Object, err error) error {
	return o.Origin.Errorf("the API server refuses %s: %v", o.ID(), withoutValues(o, err))
}

func withoutValues(o object.Object, err error) error {
	if !o.IsSecret() {
		return err
	}
	reason := cmp.Or(apierrors.ReasonForError(err), metav1.StatusReasonInvalid)
	return fmt.Errorf("%s (the rest may quote a value, and is not shown)", reason)
}
