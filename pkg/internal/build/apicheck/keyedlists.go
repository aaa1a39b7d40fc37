package apicheck

import (
	_ "embed"
	"errors"
	"strings"
	"sync"

	yamlv2 "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// keyedListsSchema is server-side apply's schema, cut down to the fields that lead to a list with keys. Parsing the
// whole one, which client-go has, would double the time of a small render. A test derives this from that.
//
//go:embed keyedlists.yaml
var keyedListsSchema []byte

// anyKind is the schema's type for each kind that has keyed lists only in its metadata.
const anyKind = "AnyKind"

// typeName is the schema's type for any other kind.
func typeName(gvk schema.GroupVersionKind) string {
	return gvk.GroupVersion().String() + "/" + gvk.Kind
}

var keyedListsParser = sync.OnceValue(func() *typed.Parser {
	parser := &typed.Parser{}
	utilruntime.Must(yamlv2.Unmarshal(keyedListsSchema, &parser.Schema))
	return parser
})

// Prepare starts to parse that schema, so that this need not wait until kustomize has run.
func Prepare() { go keyedListsParser() }

// checkKeyedLists finds the items that server-side apply cannot tell apart, such as two variables of one name.
func checkKeyedLists(f *object.Findings) {
	content := f.Value()
	kind := keyedListsParser().Type(typeName(f.GroupVersionKind()))
	if !kind.IsValid() {
		content = map[string]any{"metadata": f.Value("metadata")}
		kind = keyedListsParser().Type(anyKind)
	}
	_, err := kind.FromUnstructured(content)
	problems, _ := errors.AsType[typed.ValidationErrors](err)
	// The library has only words for what it found. Its other errors are object.Check's, and may quote a Secret.
	for _, problem := range problems {
		list := strings.TrimPrefix(problem.Path, ".")
		if key, isDuplicate := strings.CutPrefix(problem.ErrorMessage, "duplicate entries for key "); isDuplicate {
			f.Errorf(field.NewPath(list+key), "an earlier item has the same key, "+
				"which server-side apply refuses; keep one of them")
		}
		if item, isKeyless := strings.CutPrefix(problem.ErrorMessage, "element "); isKeyless {
			index, reason, _ := strings.Cut(item, ": ")
			f.Errorf(field.NewPath(list).Key(index), "server-side apply refuses this item: %s", reason)
		}
	}
}
