package object

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
)

// The API server's limits, in bytes.
const (
	// MaxData is for the values of a ConfigMap or a Secret, all together.
	MaxData    = 1 << 20
	maxRequest = 3 << 20
)

// checkSize finds the data that is too large for any API server.
func (o Object) checkSize() diag.Diagnostics {
	size := 0
	for _, value := range o.data() {
		size += len(value)
	}
	if size <= MaxData {
		return nil
	}
	return o.errorf("its values: %d bytes, and the API takes at most %d; "+
		"split it, or put the data in an image or a volume", size, MaxData)
}

// data returns the values of a ConfigMap or a Secret as the API stores them.
func (o Object) data() map[string]string {
	encoded, plain := "binaryData", "data"
	switch id := o.ID(); {
	case o.IsSecret():
		encoded, plain = "data", "stringData"
	case id.Group != "" || id.Kind != "ConfigMap":
		return nil
	}
	values := textsAt(o.content, encoded)
	for key, text := range values {
		decoded, _ := base64.StdEncoding.DecodeString(text) // checkTypes reports it
		values[key] = string(decoded)
	}
	maps.Copy(values, textsAt(o.content, plain))
	return values
}

// checkDataKeys does not quote a Secret's key, since a bad one is often a part of a value.
func (o Object) checkDataKeys() diag.Diagnostics {
	var diagnostics diag.Diagnostics
	for _, key := range slices.Sorted(maps.Keys(o.data())) {
		if len(validation.IsConfigMapKey(key)) == 0 {
			continue
		}
		which := fmt.Sprintf("the key %q", key)
		if o.IsSecret() {
			which = "a key"
		}
		const message = "%s is not valid; one has at most 253 letters, digits, '-', '_' and '.'"
		diagnostics = append(diagnostics, o.errorAt(resolve(o.content, "data["+key+"]"), message, which)...)
	}
	return diagnostics
}

// textsAt returns a copy of a mapping, with "" for each value that is not text.
func textsAt(value any, key string) map[string]string {
	fields, _ := ValueAt(value, key).(map[string]any)
	texts := make(map[string]string, len(fields))
	for name := range fields {
		texts[name] = TextAt(fields, name)
	}
	return texts
}

// CheckWhole finds the objects that are too large to send to the API, or for an etcd that stores mostStored bytes.
func CheckWhole(objects []Object, mostStored int) diag.Diagnostics {
	found, _ := parallel.Map(objects, func(o Object) (diag.Diagnostics, error) { return o.checkWhole(mostStored), nil })
	return slices.Concat(found...)
}

func (o Object) checkWhole(mostStored int) diag.Diagnostics {
	text, _ := json.Marshal(o.content) // it holds only what JSON can
	stored := len(text)
	if builtIn()[o.GroupVersionKind()] != nil { // stored as protobuf, which has no field names
		stored = 0
		for _, value := range Texts(o.content) {
			stored += len(value)
		}
	}
	switch {
	case len(o.checkSize()) > 0: // Check names the part
	case len(text) > maxRequest:
		return o.errorf("it has %d bytes as JSON, and the API takes at most %d in a request", len(text), maxRequest)
	case stored > mostStored:
		return o.errorf("it takes at least %d bytes in etcd, which stores at most %d for an object", stored, mostStored)
	}
	return nil
}
