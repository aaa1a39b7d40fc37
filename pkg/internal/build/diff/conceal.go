package diff

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/pki"
)

// shown returns the two texts to compare for a file. Either side may be absent.
func (c *comparison) shown(name string, before, after *asset.File) (string, string) {
	if asset.HoldsObjects(name) && !c.review {
		return shownObjects(before, after)
	}
	secret := !c.review && (isSecret(before) || isSecret(after))
	show := func(file *asset.File, ifSecret string) string {
		switch {
		case file == nil:
			return ""
		case describeCerts(file.Data) != "":
			return describeCerts(file.Data)
		case secret:
			return ifSecret
		case !isText(file.Data):
			return describeBinary(file.Data)
		}
		return string(file.Data)
	}
	if before == nil {
		return "", show(after, "<secret>\n")
	}
	return show(before, "<secret>\n"), show(after, "<secret, changed>\n")
}

func isSecret(file *asset.File) bool { return file != nil && file.Secret }

func isText(data []byte) bool {
	isBinary := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\n\t\r", r) }
	return utf8.Valid(data) && !bytes.ContainsFunc(data, isBinary)
}

func describeBinary(data []byte) string {
	return fmt.Sprintf("<%d bytes that are not text, SHA-256 %.8x>\n", len(data), sha256.Sum256(data))
}

// describeCerts returns "" unless the data is certificates.
func describeCerts(data []byte) string {
	if !bytes.HasPrefix(data, []byte("-----BEGIN CERTIFICATE")) {
		return ""
	}
	var text strings.Builder
	for _, cert := range pki.CertsIn(data) {
		fmt.Fprintf(&text, "certificate of %s, signed by %s\n", cert.Subject, cert.Issuer)
		for _, name := range pki.Names(cert) {
			fmt.Fprintf(&text, "  serves %s\n", name)
		}
		fmt.Fprintf(&text, "  expires %s\n", cert.NotAfter.UTC().Format(time.RFC3339))
	}
	return text.String()
}

// shownObjects has a Secret's keys, and says of each value only whether it changed.
func shownObjects(before, after *asset.File) (string, string) {
	var contents [2]*unstructured.Unstructured
	var texts [2]string
	var copied []string // the fields that are copied from a Secret, on either side
	for _, file := range []*asset.File{before, after} {
		if file != nil {
			copied = append(copied, file.SecretParts...)
		}
	}
	for side, file := range []*asset.File{before, after} {
		if file == nil {
			continue
		}
		objects, err := object.Parse("", file.Data)
		switch {
		case err != nil || len(objects) != 1:
			texts[side] = "<not one object: edited by hand>\n"
		case !objects[0].IsSecret() && len(copied) == 0:
			texts[side] = string(file.Data)
		default:
			contents[side] = objects[0].Unstructured()
			texts[side] = redact(objects[0], copied, contents[0])
		}
	}
	return texts[0], texts[1]
}

func redact(secret object.Object, copied []string, earlier *unstructured.Unstructured) string {
	values := secret.Unstructured()
	shown := secret.Without(copied).Redacted().Unstructured()
	for _, field := range []string{"data", "stringData"} {
		keys, _ := shown.Object[field].(map[string]any)
		for key := range keys {
			if earlier == nil {
				break
			}
			was, had, _ := unstructured.NestedFieldNoCopy(earlier.Object, field, key)
			is, _, _ := unstructured.NestedFieldNoCopy(values.Object, field, key)
			if had && secret.IsSecret() && !reflect.DeepEqual(was, is) {
				keys[key] = "<secret, changed>"
			}
		}
	}
	o, err := object.From(shown)
	text, yamlErr := o.YAML()
	if err != nil || yamlErr != nil {
		return "<secret>\n"
	}
	return string(text)
}
