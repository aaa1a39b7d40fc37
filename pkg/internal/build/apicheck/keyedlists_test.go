package apicheck

import (
	"bytes"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	yamlv2 "go.yaml.in/yaml/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	smd "sigs.k8s.io/structured-merge-diff/v6/schema"

	"github.com/renderer/renderer/pkg/internal/model/object"
)

var update = flag.Bool("update", false, "rewrite keyedlists.yaml")

const updateCommand = "go test ./pkg/internal/build/apicheck -run KeyedListsSchema -update"

func TestKeyedListsSchemaIsClientGos(t *testing.T) {
	configMap := &corev1.ConfigMap{}
	configMap.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	value, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(configMap)
	if err != nil {
		t.Fatal(err)
	}
	text, err := yamlv2.Marshal(onlyKeyedLists(value.Schema(), value.TypeRef()))
	if err != nil {
		t.Fatal(err)
	}
	want := append([]byte("# Generated from client-go's schema by: "+updateCommand+"\n"), text...)
	if *update {
		if err := os.WriteFile("keyedlists.yaml", want, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(keyedListsSchema, want) {
		t.Errorf("keyedlists.yaml is out of date; run %s", updateCommand)
	}
}

// anyValue is the type of all that is cut out.
var anyValue = smd.TypeRef{NamedType: new("any")}

// onlyKeyedLists cuts the schema down. plainKind is a kind with no keyed list outside its metadata.
func onlyKeyedLists(whole *smd.Schema, plainKind smd.TypeRef) *smd.Schema {
	p := pruner{whole: whole, isDefined: map[string]bool{}}
	p.define(*anyValue.NamedType, smd.Atom{
		Scalar: new(smd.Untyped),
		List:   &smd.List{ElementType: anyValue, ElementRelationship: smd.Atomic},
		Map:    &smd.Map{ElementType: anyValue},
	})
	p.define(anyKind, p.pruneAtom(plainKind, nil))
	for _, gvk := range object.KnownKinds() {
		name, err := scheme.Scheme.ToOpenAPIDefinitionName(gvk)
		if _, isKnown := whole.FindNamedType(name); err != nil || !isKnown {
			continue
		}
		if kind := p.pruneAtom(smd.TypeRef{NamedType: &name}, nil); len(kind.Fields) > 1 {
			p.define(typeName(gvk), kind)
		}
	}
	return &smd.Schema{Types: p.kept}
}

type pruner struct {
	whole     *smd.Schema
	kept      []smd.TypeDef
	isDefined map[string]bool
}

func (p *pruner) define(name string, atom smd.Atom) {
	p.kept = append(p.kept, smd.TypeDef{Name: name, Atom: atom})
}

// holdsKeyedList passes over the named types that it has seen, since some types hold themselves.
func (p *pruner) holdsKeyedList(ref smd.TypeRef, seen map[string]bool) bool {
	if ref.NamedType != nil {
		if seen[*ref.NamedType] {
			return false
		}
		seen[*ref.NamedType] = true
	}
	atom, _ := p.whole.Resolve(ref)
	switch {
	case atom.List != nil:
		return atom.List.ElementRelationship == smd.Associative || p.holdsKeyedList(atom.List.ElementType, seen)
	case atom.Map != nil:
		inField := func(field smd.StructField) bool { return p.holdsKeyedList(field.Type, seen) }
		return p.holdsKeyedList(atom.Map.ElementType, seen) || slices.ContainsFunc(atom.Fields, inField)
	}
	return false
}

// prune takes the keys of the list whose items have this type, if any.
func (p *pruner) prune(ref smd.TypeRef, keys []string) smd.TypeRef {
	if len(keys) == 0 && !p.holdsKeyedList(ref, map[string]bool{}) {
		return anyValue
	}
	if ref.NamedType == nil {
		return smd.TypeRef{Inlined: p.pruneAtom(ref, keys)}
	}
	name := strings.Join(append([]string{*ref.NamedType}, keys...), "/")
	if !p.isDefined[name] {
		p.isDefined[name] = true
		p.define(name, p.pruneAtom(ref, keys))
	}
	return smd.TypeRef{NamedType: &name}
}

func (p *pruner) pruneAtom(ref smd.TypeRef, keys []string) smd.Atom {
	atom, _ := p.whole.Resolve(ref)
	if atom.List != nil {
		list := *atom.List
		list.ElementType = p.prune(list.ElementType, list.Keys)
		return smd.Atom{List: &list}
	}
	pruned := &smd.Map{ElementType: p.prune(atom.Map.ElementType, nil)}
	for _, field := range atom.Fields {
		field.Type = p.prune(field.Type, nil)
		if !slices.Contains(keys, field.Name) { // only a key's default tells items apart
			field.Default = nil
		}
		if field.Type != anyValue || field.Default != nil {
			pruned.Fields = append(pruned.Fields, field)
		}
	}
	return smd.Atom{Map: pruned}
}
