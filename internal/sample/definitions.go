package sample

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// schema is a part of an OpenAPI schema as lines of YAML, not yet indented.
type schema []string

// author makes up the CRDs of one operator, in the form that controller-gen writes. As in real ones, most of the
// text is descriptions, and types that many fields share are written out each time. The proportions follow the CRDs
// of Gateway API, Prometheus and Cluster API: about 400 bytes for each field, which gzip makes 8 times smaller.
type author struct {
	random *rand.Rand
	// written holds the object types so far, by how deeply they nest.
	written map[int][]schema
}

const (
	maxDepth = 5
	// A field of an object type takes one of the latest recentTypes again, reusePercent times in a hundred.
	recentTypes  = 3
	reusePercent = 15
	// A CRD has between minDefinition and maxDefinition bytes, and its last field more.
	minDefinition = 10_000
	maxDefinition = 150_000
	lineWidth     = 72
)

// definitions returns CRDs of one API group, one to a file, of size bytes in all or slightly more.
func definitions(group string, seed uint64, size int) []file {
	a := author{random: rand.New(rand.NewPCG(seed, 0)), written: map[int][]schema{}}
	var files []file
	for size > 0 {
		kind := fmt.Sprintf("%sV%d", capitalize(a.fieldName()), len(files))
		text := a.definition(group, kind, min(size, a.between(minDefinition, maxDefinition)))
		files = append(files, file{name: strings.ToLower(kind) + "s.yaml", text: text})
		size -= len(text)
	}
	return files
}

const definitionHead = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[3]ss.%[1]s
spec:
  group: %[1]s
  names:
    kind: %[2]s
    listKind: %[2]sList
    plural: %[3]ss
    singular: %[3]s
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            type: object
            properties:
`

func (a author) definition(group, kind string, size int) string {
	const margin = "              "
	var text strings.Builder
	fmt.Fprintf(&text, definitionHead, group, kind, strings.ToLower(kind))
	for i := 0; i == 0 || text.Len() < size; i++ {
		field := a.field(maxDepth)
		for len(field) > 20 && text.Len()+len(field)*lineWidth > size { // it would overshoot
			field = a.field(a.between(0, maxDepth))
		}
		for _, line := range nested(fmt.Sprint(a.fieldName(), i), field) {
			text.WriteString(margin + line + "\n")
		}
	}
	return text.String()
}

// field returns the schema of a field that nests up to depth objects.
func (a author) field(depth int) schema {
	description := a.description()
	switch choice := a.between(0, 99); {
	case depth > 0 && choice < 33:
		return slices.Concat(description, a.object(depth))
	case depth > 0 && choice < 45:
		return slices.Concat(description, nested("items", a.object(depth)), schema{"type: array"})
	default:
		return slices.Concat(description, pick(a, leaves))
	}
}

func (a author) object(depth int) schema {
	if known := a.written[depth]; len(known) > 0 && a.between(0, 99) < reusePercent {
		return pick(a, known[max(len(known)-recentTypes, 0):])
	}
	fields := map[string]schema{}
	for range a.between(2, 6) {
		fields[a.fieldName()] = a.field(depth - 1)
	}
	names := slices.Sorted(maps.Keys(fields))
	var properties schema
	for _, name := range names {
		properties = append(properties, nested(name, fields[name])...)
	}
	object := slices.Concat(nested("properties", properties), schema{"required:", "- " + names[0], "type: object"})
	a.written[depth] = append(a.written[depth], object)
	return object
}

var leaves = []schema{
	{"type: string"},
	{"type: string"},
	{"type: string"},
	{"type: boolean"},
	{"format: int32", "minimum: 0", "type: integer"},
	{"format: date-time", "type: string"},
	{"default: Auto", "enum:", "- Auto", "- Always", "- Never", "type: string"},
	{"maxLength: 63", "pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", "type: string"},
	{"items:", "  type: string", "type: array", "x-kubernetes-list-type: atomic"},
	{"additionalProperties:", "  type: string", "type: object"},
	{"anyOf:", "- type: integer", "- type: string", "x-kubernetes-int-or-string: true"},
}

func (a author) description() schema {
	var lines schema
	line := ""
	for range a.between(1, 2) {
		for _, word := range a.sentence() {
			if len(line)+len(word) > lineWidth {
				lines = append(lines, " "+line)
				line = ""
			}
			line += " " + word
		}
	}
	return slices.Concat(schema{"description: |-"}, lines, schema{" " + line})
}

func (a author) sentence() []string {
	words := []string{capitalize(a.fieldName())}
	for range a.between(1, 3) {
		words = append(words, strings.Fields(pick(a, phrases))...)
		for range a.between(1, 4) {
			words = append(words, pick(a, nouns))
		}
	}
	return append(words, fmt.Sprintf("(example: %s-%x).", pick(a, nouns), a.between(0, 1<<24)))
}

func (a author) fieldName() string { return pick(a, nouns) + capitalize(pick(a, nouns)) }

// between includes both ends. It goes by the generator's raw numbers, which are the same in every Go version.
func (a author) between(least, most int) int {
	return least + int(a.random.Uint64()%uint64(most-least+1))
}

func pick[T any](a author, choices []T) T { return choices[a.between(0, len(choices)-1)] }

func nested(key string, value schema) schema {
	lines := schema{key + ":"}
	for _, line := range value {
		lines = append(lines, "  "+line)
	}
	return lines
}

func capitalize(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

var nouns = strings.Fields(`address affinity alert annotation audience backend backup bucket budget cache capacity
	certificate challenge channel claim class client cluster condition config connection container controller
	credential deadline device domain driver duration endpoint event filter gateway group handler header health host
	identity image ingress instance interval issuer label lease limit listener manifest member metric mode monitor
	mount namespace network node option owner parameter path peer phase plugin policy pool port prefix priority probe
	profile protocol provider proxy quota range reason receiver record region registry replica request resource
	retention revision role route rule sample schedule scope secret selector server service shard snapshot source
	state storage strategy subject subnet target template tenant threshold timeout token topology version volume
	weight window workload zone`)

var phrases = strings.Split("is the name of the|refers to an existing|selects each|defines how to reach the|"+
	"overrides the default|must be unique within the|is ignored unless there is a|can only be set together with|"+
	"and defaults to the current|holds a list of every|limits the size of one|which the operator copies to the|"+
	"cannot be changed after creating the|if it is empty, any|reports the last observed|is passed unchanged to the|"+
	"takes precedence over the|has to match at least one|controls whether to delete an unused|for use by another|"+
	"is deprecated in favour of|in seconds, before retrying the|when the API server rejects a|is optional for a|"+
	"specifies where to store the|as a percentage of the total|describes the desired|is evaluated once for each|"+
	"that belongs to the same|so that clients can verify the|enables experimental support for|with a valid", "|")
