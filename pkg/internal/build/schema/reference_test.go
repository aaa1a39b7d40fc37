package schema

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/platform"
)

var update = flag.Bool("update", false, "rewrite the reference")

// shared are the blocks that occur in several places, and so get one section.
var shared = map[reflect.Type]string{
	reflect.TypeFor[config.Machine](): "Machine settings",
	reflect.TypeFor[config.Node]():    "A node",
}

const introduction = "# Config reference\n\n" +
	"<!-- Written by `make golden`, from the doc tags of the Go types. -->\n\n" +
	"[Config](config.md) explains the file as a whole. " +
	"A **bold** key is required where its parent is given, and `[]` marks a list. " +
	"A *value* is text, `{file: PATH}` or `{secretFile: PATH}`. " +
	"A node inherits its machine settings from its pool, `controlPlane` or `etcd`, and those from `machineDefaults`.\n"

// TestReference checks that docs/reference/keys.md matches the types, and that every key has a description.
func TestReference(t *testing.T) {
	const page = "../../../../docs/reference/keys.md"
	text := introduction + section(t, "The cluster", reflect.TypeFor[config.Config]())
	for _, block := range []reflect.Type{reflect.TypeFor[config.Node](), reflect.TypeFor[config.Machine]()} {
		text += section(t, shared[block], block)
	}
	if *update {
		if err := os.WriteFile(page, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, _ := os.ReadFile(page); string(have) != text {
		t.Errorf("%s is out of date; run `make golden`:\n%s", page, cmp.Diff(string(have), text))
	}
}

func section(t *testing.T, title string, block reflect.Type) string {
	return "\n## " + title + "\n\n| Key | Meaning | Default |\n|---|---|---|\n" + rows(t, "", block)
}

func hasDoc(f reflect.StructField) bool { return f.Tag.Get("doc") != "" }

func link(title string) string {
	return fmt.Sprintf("[%s](#%s)", strings.ToLower(title), strings.ToLower(strings.ReplaceAll(title, " ", "-")))
}

func rows(t *testing.T, prefix string, parent reflect.Type) (text string) {
	for field := range parent.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		kind, path := field.Type, prefix+key
		if kind.Kind() == reflect.Slice {
			kind = kind.Elem()
			path += "[]"
		}
		if kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		switch {
		case field.Anonymous && shared[kind] != "":
			text += fmt.Sprintf("| `%s…` | Any of the %s | |\n", prefix, link(shared[kind]))
		case field.Anonymous:
			text += rows(t, prefix, kind)
		}
		if key == "" || key == "-" {
			continue
		}
		meaning, fallback, _ := strings.Cut(strings.ReplaceAll(field.Tag.Get("doc"), "<", `\<`), ". Default: ")
		if meaning == "" {
			t.Errorf("%s has no doc tag", path)
		}
		if options, ok := reflect.New(kind).Interface().(yamldoc.Enum); ok {
			meaning += ". One of `" + strings.Join(options.Choices(), "`, `") + "`"
		} else if kind == reflect.TypeFor[config.Text]() || kind == reflect.TypeFor[config.Merged]() {
			meaning += " (a *value*)"
		} else if shared[kind] != "" {
			meaning += "; see " + link(shared[kind])
		}
		name := "`" + path + "`"
		if _, needed := field.Tag.Lookup("need"); needed {
			name = "**" + name + "**"
		}
		text += fmt.Sprintf("| %s | %s | %s |\n", name, meaning, fallback)
		if kind == reflect.TypeFor[config.Platform]() {
			kind = reflect.TypeFor[platform.Site]()
		}
		hasKeys := kind.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(kind), hasDoc)
		if hasKeys && shared[kind] == "" {
			text += rows(t, path+".", kind)
		}
	}
	return text
}
