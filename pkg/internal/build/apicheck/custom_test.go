package apicheck

import (
	"strings"
	"testing"
)

const anyVersion = "{name: v1, served: true, storage: true, " +
	"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}"

func TestDefinitions(t *testing.T) {
	sound := crd(anyVersion)
	with := func(old, replacement string) string { return strings.ReplaceAll(sound, old, replacement) }
	run(t, []sample{
		{sound, ""},
		{with("plural: ws", "plural: widgets"), `expected "widgets.example.com"`},
		{with("example.com", "example"), "expected a domain"},
		{with("example.com", "example.k8s.io"), "api-approved.kubernetes.io"},
		{with("example.com", "example.x-k8s.io"), ""},
		{with("Namespaced", "Namespace"), "spec.scope"},
		{with("scope:", "preserveUnknownFields: false, scope:"), ""},
		{with("scope:", "preserveUnknownFields: true, scope:"), "cannot be true"},
		{with("scope:", "version: v1, scope:"), "spec.version: unknown field; did you mean versions?"},
		{with("storage: true", "storage: false"), "found 0"},
		{crd("{name: v1, served: true, storage: true}"), "each version needs a schema"},
		{crdOf("{type: object, properties: {a:\n{description: a}}}"), "f.yaml:1: error: CustomResourceDefinition " +
			"ws.example.com: spec.versions[0].schema.openAPIV3Schema.properties[spec].properties[a].type: Required"},
		{crdOf("{type: array}"), "items"},
		{crdOf("{type: string, pattern: '(?=a)'}"), "pattern"},
		{crdOf("{$ref: '#/a'}"), "'$ref' is not supported"},
	})
}

func TestCustomResources(t *testing.T) {
	definition := crdOf(`{type: object, required: [size, mode], properties: {
		size: {type: integer, format: int32, minimum: 1},
		mode: {type: string, enum: [a, b], default: a},
		name: {type: string, pattern: '^[a-z]+$', format: unheard-of},
		at: {type: string, format: date-time},
		port: {x-kubernetes-int-or-string: true},
		metadata: {type: object},
		free: {type: object, x-kubernetes-preserve-unknown-fields: true},
		sizes: {type: object, additionalProperties: {type: number}},
		tags: {type: array, x-kubernetes-list-type: set, items: {type: string}},
		ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [port, protocol], items: {
			type: object, required: [port],
			properties: {port: {type: integer}, protocol: {type: string, default: TCP}}}}}}`)
	definition = strings.Join(strings.Fields(definition), " ")
	with := func(fields string) string { return documents(definition, widget("{size: 1, "+fields+"}")) }
	run(t, []sample{
		{with("port: http, free: {a: [1]}, sizes: {a: 1, b: 1.5}, name: a, at: '2026-01-01T00:00:00Z'"), ""},
		{with("metadata: {labels: {a: b}}"), ""},
		{with("mode: null"), ""},
		{documents(definition, widget("{}")), "spec.size: the kind's CustomResourceDefinition requires"},
		{with("\nsise: 1"), "f.yaml:4: error: W default/a: spec.sise: unknown field"},
		{with("mode: c"), `spec.mode: Invalid value: "c": should be one of [a b]`},
		{with("name: A"), "should match"},
		{with("name: 1"), "must be of type string"},
		{with("at: today"), "date-time"},
		{with("port: true"), "spec.port"},
		{with("sizes: {a: b}"), "spec.sizes.a"},
		{with("tags: [a, a]"), "spec.tags[1]: Duplicate value"},
		{with("ports: [{port: 1}, {port: 1, protocol: UDP}]"), ""},
		{with("ports: [{port: 1}, {port: 1, protocol: TCP}]"), "spec.ports[1]: Duplicate value"},
		{documents(definition, manifest("example.com/v2", "W", "", "")), "does not serve v2; it serves [v1]"},
		{documents(definition, manifest("example.com/v1", "W", "name: A", "")), "metadata.name"},
		{documents(definition, manifest("example.com/v1", "W", "labels: {a: 1}", "")), "put it in quotes"},
	})
}

func TestWhatMayMakeACustomResourceRight(t *testing.T) {
	definition := crdOf("{type: object, required: [size], properties: {size: {type: integer}}}")
	webhook := manifest("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "",
		"webhooks: [{name: a.b.c, rules: [{apiGroups: [example.com]}]}]")
	once := strings.Replace(definition, "metadata: {", "metadata: {annotations: {renderer/manage: once}, ", 1)
	for _, s := range []sample{
		{documents(definition, webhook, widget("{}")), ""},
		{documents(definition, webhook, widget("{size: a}")), "error: W default/a: spec.size"},
		{documents(once, widget("{size: 1, later: 1}")), "warning: W default/a: spec.later"},
	} {
		s.compare(t, checkAll(parse(t, s.objects), server(34)))
	}
}
