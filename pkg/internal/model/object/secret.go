package object

const (
	redacted = "<secret>"
	// lastApplied is where kubectl keeps a second copy of the whole object.
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
)

// IsSecret reports whether the object is a core Secret.
func (o Object) IsSecret() bool {
	id := o.ID()
	return id.Group == "" && id.Kind == "Secret"
}

// Redacted returns a Secret with its keys but none of its values, and any other
// object as it is.
func (o Object) Redacted() Object {
	if !o.IsSecret() {
		return o
	}
	o.content = o.Unstructured().Object
	for _, field := range []string{"data", "stringData"} {
		switch values := o.content[field].(type) {
		case nil:
		case map[string]any:
			for key := range values {
				values[key] = redacted
			}
		default: // malformed, but no less secret
			o.content[field] = redacted
		}
	}
	annotations, _ := ValueAt(o.content, "metadata", "annotations").(map[string]any)
	if annotations[lastApplied] != nil {
		annotations[lastApplied] = redacted
	}
	return o
}
