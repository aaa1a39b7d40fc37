package filecheck

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	yamlserializer "k8s.io/apimachinery/pkg/runtime/serializer/yaml"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	apiserverinstall "k8s.io/apiserver/pkg/apis/apiserver/install"
	auditinstall "k8s.io/apiserver/pkg/apis/audit/install"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"
	podsecurityscheme "k8s.io/pod-security-admission/admission/api/scheme"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

var scheme = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	apiserverinstall.Install(s)
	auditinstall.Install(s)
	podsecurityscheme.AddToScheme(s)
	utilruntime.Must(schedulerv1.AddToScheme(s))
	return s
})

// kind is what a file has to be, and how its program decodes it.
type kind struct {
	name string
	// apiVersion is the one to advise. The scheme may know others.
	apiVersion string
	// lenient is true if the program goes on after an unknown or repeated field.
	lenient bool
	// impliedKind is what a file with no kind is taken for, if its program allows that.
	impliedKind string
	// into is empty for the internal version.
	into schema.GroupVersions
}

// decode returns the document with its defaults, or reports why the program would not read it.
func decode[T runtime.Object](c *check, r diag.Report, data []byte, want kind) (T, bool) {
	decoder := serializer.NewCodecFactory(scheme(), serializer.EnableStrict).UniversalDecoder(want.into...)
	decoded, _, err := decoder.Decode(data, &schema.GroupVersionKind{Kind: want.impliedKind}, nil)
	gvk, _ := yamlserializer.DefaultMetaFactory.Interpret(data) // after most errors, the decoder does not tell
	if gvk != nil && gvk.Kind == "" {
		gvk.Kind = want.impliedKind
	}
	typed, isKind := decoded.(T)
	isStrict := runtime.IsStrictDecodingError(err)
	switch {
	case err == nil && isKind:
		return typed, true
	case c.reportSyntax(r, data):
	case gvk == nil || gvk.Kind != want.name || !scheme().Recognizes(*gvk):
		c.reportKind(r, want)
	case isStrict && isKind && want.lenient:
		c.reportMisfits(r, data, *gvk, err, true)
		return typed, true
	default:
		c.reportMisfits(r, data, *gvk, err, false)
	}
	return typed, false
}

// IsMistakenForJSON reports whether Kubernetes would refuse a file of YAML because it starts as JSON does.
func IsMistakenForJSON(data []byte) bool { return utilyaml.IsJSONBuffer(data) && !json.Valid(data) }

// reportSyntax reports whether a document cannot be parsed at all, and if so says why.
func (c *check) reportSyntax(r diag.Report, data []byte) bool {
	switch {
	case c.syntax != nil:
		r.LineErrorf(c.syntax.Line, c.syntax.Column, "%s", c.syntax.Message)
	case IsMistakenForJSON(data):
		r.Errorf("Kubernetes reads a file that starts with { as JSON, and this is YAML; put a line --- before it")
	default:
		return false
	}
	return true
}

func (c *check) reportKind(r diag.Report, want kind) {
	hint := ""
	if node := r.Node(); c.file.Path == "" && node != nil && node.Kind == yaml.ScalarNode {
		hint = "; to name a file, write {file: PATH}"
	}
	at := r
	if kind := r.At("kind").Node(); kind != nil && kind.Value != want.name {
		at = r.At("kind")
	} else if r.At("apiVersion").Written() {
		at = r.At("apiVersion")
	}
	at.Errorf("expected the kind %s with the apiVersion %s%s", want.name, want.apiVersion, hint)
}

// repeatedKey is in the one error of the decoder that has a line.
var repeatedKey = regexp.MustCompile(`line (\d+): key .* already set`)

// reportMisfits explains an error of the decoder, which has no position and may quote the file.
func (c *check) reportMisfits(r diag.Report, data []byte, gvk schema.GroupVersionKind, err error, ignored bool) {
	reported := false
	report := func(at diag.Report, problem string) {
		reported = true
		switch position := at.Position(); {
		case ignored && c.file.Secret:
			r.Warnf("line %d has an unknown or repeated field, which Kubernetes ignores", position.Line)
		case ignored:
			at.Warnf("Kubernetes ignores this: %s", problem)
		case c.file.Secret: // a mistyped line can turn a key into a field's name
			r.LineErrorf(position.Line, position.Column, "%s", problem)
		default:
			at.Errorf("%s", problem)
		}
	}
	fit := func(at diag.Report, value any, gvk schema.GroupVersionKind) {
		if t, known := scheme().AllKnownTypes()[gvk]; known {
			object.Fit(value, t, func(path object.Path, problem string) { report(path.In(at), problem) })
		}
	}
	var value any
	if utilyaml.Unmarshal(data, &value) == nil {
		fit(r, value, gvk)
		eachPluginArgs(r, value, fit)
	}
	if reported || err == nil {
		return
	}
	repeat := repeatedKey.FindStringSubmatch(err.Error())
	switch {
	case repeat != nil && !ignored:
		line, _ := strconv.Atoi(repeat[1])
		r.LineErrorf(line, 1, "this key is already set; keep one of the two")
	case c.file.Secret:
		report(r, "this is not a valid "+gvk.Kind)
	default:
		report(r, strings.Join(strings.Fields(err.Error()), " "))
	}
}

// reportAll places the errors of one of Kubernetes' validators.
func (c *check) reportAll(r diag.Report, errs field.ErrorList) {
	for _, err := range errs {
		at := r.Follow(err.Field)
		if c.file.Secret {
			at.Errorf("%s", strings.ToLower(err.Type.String()))
			continue
		}
		body := err.ErrorBody()
		message := strings.ToLower(body[:1]) + body[1:]
		// Some paths leave out an index, and so lead nowhere. The value then tells which item is meant.
		if node := valueNear(r, err); node != nil && at.Node() == nil {
			at.NodeErrorf(node, "%s", message)
		} else {
			at.Errorf("%s", message)
		}
	}
}

// valueNear looks for an error's bad value below the parent of its field.
func valueNear(r diag.Report, err *field.Error) *yaml.Node {
	value := reflect.ValueOf(err.BadValue)
	dot := strings.LastIndex(err.Field, ".")
	if value.Kind() != reflect.String || value.String() == "" || dot < 0 {
		return nil
	}
	return findScalar(r.Follow(err.Field[:dot]).Node(), value.String())
}

func findScalar(node *yaml.Node, value string) *yaml.Node {
	if node == nil || node.Kind == yaml.ScalarNode && node.Value == value {
		return node
	}
	for _, child := range node.Content {
		if found := findScalar(child, value); found != nil {
			return found
		}
	}
	return nil
}
