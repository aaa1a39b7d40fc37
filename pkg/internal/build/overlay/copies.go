package overlay

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/utils"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

// fieldCopy is what a replacement does, or a copy or move of a JSON patch. kustomize does not tell what it has
// copied, so this serves to work out how much that is, and whether it is secret. It errs on the side of more.
type fieldCopy struct {
	from place
	to   []place
	// literal is set if the value is given, and from selects nothing.
	literal *string
}

// place is a field of some objects.
type place struct {
	selects func(object.Object) bool
	path    []string
	// delimiter is set if only the part at index of the field's text is meant.
	delimiter string
	index     int
}

func replacementCopy(r types.Replacement) fieldCopy {
	c := fieldCopy{from: place{selects: func(object.Object) bool { return false }}, literal: r.SourceValue}
	if r.Source != nil {
		c.from = newPlace(r.Source.ResId, r.Source.FieldPath, r.Source.Options)
	}
	for _, target := range r.Targets {
		if target == nil || target.Select == nil {
			continue
		}
		paths := target.FieldPaths
		if len(paths) == 0 {
			paths = []string{""}
		}
		for _, path := range paths {
			c.to = append(c.to, newPlace(target.Select.ResId, path, target.Options))
		}
	}
	return c
}

func newPlace(id resid.ResId, fieldPath string, options *types.FieldOptions) place {
	path := utils.SmarterPathSplitter(cmp.Or(fieldPath, types.DefaultReplacementFieldPath), ".")
	p := place{selects: underAnyName(id), path: path}
	if options != nil {
		p.delimiter = options.Delimiter
		p.index = options.Index
	}
	return p
}

func operationCopy(op operation, target resid.ResId) fieldCopy {
	at := func(pointer string) place {
		return place{selects: underAnyName(target), path: object.SplitPointer(pointer)}
	}
	return fieldCopy{from: at(op.From), to: []place{at(op.Path)}}
}

// underAnyName selects by kind and name, where the name may since have gained a prefix, a suffix or a hash.
func underAnyName(id resid.ResId) func(object.Object) bool {
	kind := lenientPattern("^(?:" + cmp.Or(id.Kind, ".*") + ")$")
	name := lenientPattern(id.Name)
	return func(o object.Object) bool { return kind.MatchString(o.ID().Kind) && name.MatchString(o.ID().Name) }
}

// lenientPattern matches everything if the text is no regular expression.
func lenientPattern(text string) *regexp.Regexp {
	if pattern, err := regexp.Compile(text); err == nil {
		return pattern
	}
	return regexp.MustCompile("")
}

// valuesIn returns the values that an object has at this place. A path may lead into a text that holds YAML or JSON,
// and then gives that text.
func (p place) valuesIn(o object.Object) []any {
	if !p.selects(o) {
		return nil
	}
	values := []any{o.Value()}
	for _, part := range p.path {
		var next []any
		for _, value := range values {
			next = append(next, below(value, part)...)
		}
		values = next
	}
	return values
}

func below(value any, part string) []any {
	switch value := value.(type) {
	case string:
		return []any{value}
	case map[string]any:
		if field, present := value[part]; present {
			return []any{field}
		}
	case []any:
		return itemsOf(value, part)
	}
	return nil
}

// itemsOf returns the items that a part of a path selects: a number, [key=pattern], [=pattern], * or -.
func itemsOf(list []any, part string) []any {
	if i, err := strconv.Atoi(part); err == nil && i >= 0 && i < len(list) {
		return list[i : i+1]
	}
	key, written, isFilter := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(part, "["), "]"), "=")
	if !isFilter || key == "" {
		return list
	}
	pattern := lenientPattern(written)
	return slices.DeleteFunc(slices.Clone(list), func(item any) bool {
		text, isText := object.ValueAt(item, key).(string)
		return isText && !pattern.MatchString(text)
	})
}

// overlaps reports whether one field may be the other, or lie in it.
func (p place) overlaps(other place) bool {
	inList := func(part string) bool { return part != "" && strings.ContainsAny(part[:1], "[*-0123456789") }
	for i := range min(len(p.path), len(other.path)) {
		bothInList := inList(p.path[i]) && inList(other.path[i])
		if p.path[i] != other.path[i] && !bothInList {
			return false
		}
	}
	return true
}
