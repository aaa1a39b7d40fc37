package overlay

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// operation is one item of a JSON patch (RFC 6902).
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	From  string `json:"from,omitempty"`
	Value any    `json:"value"`
}

// markOperation relies on kustomize, which gives an object annotations before it applies a JSON patch.
func markOperation(step int, value string) operation {
	key := strings.ReplaceAll(stepMark(step), "/", "~1")
	return operation{Op: "add", Path: "/metadata/annotations/" + key, Value: value}
}

func (k *kustomization) addJSONPatch(listed, at diag.Report, items []any, patch types.Patch) {
	var patches []types.Patch
	s := k.step(at, func(out *types.Kustomization) { out.Patches = append(out.Patches, patches...) })
	flush := func(operations []operation) {
		patch.Path = k.storeJSON(at, operations)
		patches = append(patches, patch)
	}
	written := make([]operation, len(items))
	for i, item := range items {
		if problem := readOperation(item, &written[i]); problem != "" {
			at.Errorf("operation %d: %s", i+1, problem)
		}
	}
	operations := []operation{markOperation(s.number, "matched")}
	aboveMarks := []string{"", "/metadata", "/metadata/annotations"}
	if slices.ContainsFunc(written, func(op operation) bool { return slices.Contains(aboveMarks, op.Path) }) {
		// It may overwrite all annotations. kustomize then restores the marks that were there before.
		flush(operations)
		operations = []operation{}
	}
	for _, op := range written {
		if op.Op == "replace" && op.Path != "" {
			// kustomize's replace adds a missing key, against the RFC, and so hides a misspelt one.
			operations = append(operations, operation{Op: "remove", Path: op.Path})
			op.Op = "add"
		}
		operations = append(operations, op)
	}
	flush(operations)
	k.matchTarget(s, listed, patch.Target)
	k.addToEach(s, weight(items))
	for _, op := range written {
		if slices.Contains([]string{"", "/metadata", "/metadata/name"}, op.Path) { // it may rename the object
			k.isIndivisible = true
		}
		if op.Op == "copy" || op.Op == "move" {
			s.copies = append(s.copies, operationCopy(op, patch.Target.ResId))
		}
	}
	if slices.ContainsFunc(written, func(op operation) bool { return op.Op == "copy" }) {
		k.usage.copyPatches += max(k.selected(s), 1)
	}
	s.match.explain = func(message string, matched []object.Object) string {
		return explainPath(message, written, matched)
	}
}

// readOperation returns what is wrong with an item, or "".
func readOperation(item any, op *operation) string {
	fields, ok := item.(map[string]any)
	if !ok {
		return "expected a mapping with op and path"
	}
	keys := []string{"op", "path", "from", "value"}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(keys, key) {
			return fmt.Sprintf("unknown field %q%s", key, diag.Suggest(key, keys))
		}
	}
	value, hasValue := fields["value"]
	*op = operation{
		Op:    object.TextAt(item, "op"),
		Path:  object.TextAt(item, "path"),
		From:  object.TextAt(item, "from"),
		Value: value,
	}
	ops := []string{"add", "remove", "replace", "move", "copy", "test"}
	needsFrom := op.Op == "move" || op.Op == "copy"
	needsValue := op.Op == "add" || op.Op == "replace" || op.Op == "test"
	switch {
	case !slices.Contains(ops, op.Op):
		return fmt.Sprintf("expected op to be one of %s%s", strings.Join(ops, ", "), diag.Suggest(op.Op, ops))
	case fields["path"] != "" && !strings.HasPrefix(op.Path, "/"):
		return "expected a path that starts with /, such as /spec/replicas"
	case needsFrom && !strings.HasPrefix(op.From, "/"):
		return op.Op + " needs a from that starts with /"
	case needsValue && !hasValue:
		return op.Op + " needs a value"
	}
	return ""
}

// explainPath names the object and the missing part of the path that an error of
// kustomize's is about. It keeps the message if it cannot tell.
func explainPath(message string, operations []operation, matched []object.Object) string {
	var failed operation
	var pointer string
	for _, op := range operations {
		for _, p := range []string{op.From, op.Path} {
			if len(p) > len(pointer) && strings.Contains(message, p) {
				failed = op
				pointer = p
			}
		}
	}
	for _, o := range matched {
		if missing := firstMissing(o.Value(), pointer); missing != "" {
			return fmt.Sprintf("cannot %s %s: %s has no %s", failed.Op, pointer, o.ID(), missing)
		}
	}
	return message
}

// firstMissing returns the shortest prefix of a JSON pointer that a value lacks, with a hint, or "".
func firstMissing(value any, pointer string) string {
	var walked string
	keys := object.SplitPointer(pointer)
	for depth, part := range strings.Split(pointer, "/")[1:] {
		walked += "/" + part
		if list, isList := value.([]any); isList {
			i, err := strconv.Atoi(part)
			inList := err == nil && i >= 0 && i < len(list)
			if !inList {
				return fmt.Sprintf("%s; that list has %d items, numbered from 0", walked, len(list))
			}
			value = list[i]
			continue
		}
		fields, _ := value.(map[string]any)
		key := keys[depth]
		value = fields[key]
		if value != nil {
			continue
		}
		if hint := diag.Suggest(key, slices.Sorted(maps.Keys(fields))); hint != "" {
			return walked + hint
		}
		return walked + `; create it with "op: add"`
	}
	return ""
}
