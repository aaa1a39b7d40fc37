package object

import "github.com/renderer/renderer/pkg/internal/base/asset"

// File returns the object as a file of an output, marked with what is secret in it. With redact that is left out.
func (o Object) File(redact bool) (asset.File, error) {
	fields := o.SecretFields()
	if redact {
		o = o.Redacted()
	}
	text, err := o.YAML()
	return asset.File{Data: text, Secret: o.IsSecret() || len(fields) > 0, SecretParts: fields}, err
}
