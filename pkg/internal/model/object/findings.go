package object

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Findings collects what is wrong with one object. Each diagnostic names the object and a field, and is at that
// field's line. A text that was copied out of a Secret is hidden, if the message quotes it.
type Findings struct {
	Object
	Diagnostics diag.Diagnostics
}

// Errorf records an error about a field.
func (f *Findings) Errorf(at *field.Path, format string, args ...any) {
	f.record(at.String(), false, fmt.Sprintf(format, args...))
}

// Warnf records a warning about a field.
func (f *Findings) Warnf(at *field.Path, format string, args ...any) {
	f.record(at.String(), true, fmt.Sprintf(format, args...))
}

// Add records the errors of one of Kubernetes' own validators.
func (f *Findings) Add(errs ...*field.Error) {
	for _, err := range errs {
		f.record(err.Field, false, withoutPattern(err.ErrorBody()))
	}
}

// invalid records the reasons, if any, that one of Kubernetes' own validators has given against a value.
func (f *Findings) invalid(at *field.Path, value any, reasons []string) {
	for _, reason := range reasons {
		f.Add(field.Invalid(at, value, reason))
	}
}

// oneOf records an error unless the value is one of the choices, or is left to its default.
func oneOf[T ~string](f *Findings, at *field.Path, value T, choices ...T) {
	if value == "" || slices.Contains(choices, value) {
		return
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	f.Errorf(at, "expected %s, found %q", strings.Join(names, " or "), value)
}

func (f *Findings) record(at string, warning bool, message string) {
	message = at + ": " + message
	for _, secret := range f.SecretValues {
		message = strings.ReplaceAll(message, strconv.Quote(secret), redacted)
	}
	found := diag.Diagnostic{Position: f.Locate(at), Warning: warning, Message: f.ID().String() + ": " + message}
	f.Diagnostics = append(f.Diagnostics, found)
}

// withoutPattern drops the examples and the regular expression from a reason, which has the same in words.
func withoutPattern(reason string) string {
	if strings.Contains(reason, "regex used for validation") {
		reason, _, _ = strings.Cut(reason, " (e.g. ")
	}
	return reason
}

// Value returns what the object has below a path of keys, or nil. It must not be changed.
func (o Object) Value(keys ...string) any { return ValueAt(o.content, keys...) }

// Part decodes what the object has below a path of keys. It returns false for a wrong type, which Check reports.
func Part[T any](o Object, keys ...string) (T, bool) { return decoded[T](o.Value(keys...)) }

func decoded[T any](value any) (T, bool) {
	var part T
	text, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(text, &part)
	}
	return part, err == nil
}

func pathOf(keys []string) *field.Path { return field.NewPath(keys[0], keys[1:]...) }
