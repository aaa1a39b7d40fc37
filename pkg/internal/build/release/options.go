package release

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/renderer/renderer/manifests"
	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Options are what one program takes in one version, by the tables in manifests/options.
type Options struct {
	program, version string
	table            func() optionTable
}

// The kinds of option, as the tables and messages have them.
const (
	flagKind    = "flag"
	gateKind    = "gate"
	pluginKind  = "plugin"
	settingKind = "setting"
)

type optionKey struct{ kind, name string }

type optionRow struct {
	valueType string
	// in has an item for each version. A gate that is locked has its value there.
	in map[string]string
}

type optionTable struct {
	versions []string
	rows     map[optionKey]optionRow
}

var optionTables sync.Map // by program

// Options returns those of a program of the control plane, of the kubelet or of etcd.
func (r Release) Options(program string) Options {
	version := r.MinorName()
	if program == "etcd" {
		version = strings.Join(strings.Split(r.Etcd, ".")[:2], ".")
	}
	load, _ := optionTables.LoadOrStore(program, sync.OnceValue(func() optionTable { return readOptions(program) }))
	return Options{program, version, load.(func() optionTable)}
}

func readOptions(program string) optionTable {
	text, err := manifests.FS.ReadFile("options/" + program + ".tsv")
	if err != nil {
		panic(fmt.Sprintf("an embedded table is missing: %v", err))
	}
	table := optionTable{rows: map[optionKey]optionRow{}}
	for line := range strings.Lines(string(text)) {
		switch fields := strings.Split(line, "\t"); {
		case len(fields) != 4:
		case fields[0] == "versions":
			table.versions = strings.Fields(fields[3])
		default:
			row := optionRow{fields[2], map[string]string{}}
			for item := range strings.FieldsSeq(fields[3]) {
				version, locked, _ := strings.Cut(item, "=")
				row.in[version] = locked
			}
			table.rows[optionKey{fields[0], fields[1]}] = row
		}
	}
	return table
}

// Unknown is the error for a name that the table lacks. Unlike a wrong value it may be waived,
// since a patch release can add one.
type Unknown string

func (u Unknown) Error() string { return string(u) }

func (o Options) find(kind, name string) (optionRow, error) {
	table := o.table()
	row := table.rows[optionKey{kind, name}]
	if _, known := row.in[o.version]; known {
		return row, nil
	}
	noun := map[string]string{flagKind: "flag", gateKind: "feature gate", pluginKind: "admission plugin", settingKind: "setting"}[kind]
	problem := fmt.Sprintf("%s %s has no %s %s", o.program, o.version, noun, name)
	has := func(version string) bool { _, in := row.in[version]; return in }
	now := slices.Index(table.versions, o.version)
	if later := slices.IndexFunc(table.versions[now:], has); later >= 0 {
		return row, Unknown(problem + "; it comes in " + table.versions[now+later])
	}
	for i, version := range slices.Backward(table.versions[:now]) {
		if has(version) {
			return row, Unknown(problem + "; " + removal(version, table.versions[i+1]))
		}
	}
	var names []string
	for key, other := range table.rows {
		if _, in := other.in[o.version]; in && key.kind == kind {
			names = append(names, key.name)
		}
	}
	slices.Sort(names)
	if nearest, ok := diag.Nearest(name, names); ok {
		problem += " (did you mean " + nearest + "?)"
	}
	return row, Unknown(problem)
}

func removal(last, next string) string {
	major, minor, _ := strings.Cut(last, ".")
	if number, _ := strconv.Atoi(minor); next != fmt.Sprintf("%s.%d", major, number+1) {
		return "it was removed after " + last + ", by " + next
	}
	return "it was removed in " + next
}

// CheckSetting judges a key of the program's config file.
func (o Options) CheckSetting(key string) error {
	_, err := o.find(settingKind, key)
	return err
}

// CheckGate judges a feature gate and its value.
func (o Options) CheckGate(name string, on bool) error {
	row, err := o.find(gateKind, name)
	if locked := row.in[o.version]; locked == strconv.FormatBool(!on) {
		return fmt.Errorf("in %s %s, the feature gate %s is locked to %s; remove it", o.program, o.version, name, locked)
	}
	return err
}

// CheckFlag judges one argument. A value never shows in the errors unless it is a name from the tables.
func (o Options) CheckFlag(arg string) []error {
	name, value, hasValue := strings.Cut(arg, "=")
	if o.program != "etcd" {
		name = strings.ReplaceAll(name, "_", "-")
	}
	row, err := o.find(flagKind, name)
	switch {
	case err != nil:
		return []error{err}
	case name == "--help" || name == "--version" && !strings.HasPrefix(value, "v"):
		return []error{fmt.Errorf("with %s, %s prints that and ends", name, o.program)}
	case !hasValue && needsValue(row.valueType):
		return []error{fmt.Errorf("%s needs a value, or it takes the next flag for one; write %[1]s=VALUE", name)}
	case !hasValue:
		return nil
	}
	var errs []error
	if expected := misfit(row.valueType, value); expected != "" {
		errs = append(errs, fmt.Errorf("%s takes %s", name, expected))
	}
	for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' }) {
		if expected := misfitItem(name, item); expected != "" && o.program != "etcd" {
			errs = append(errs, fmt.Errorf("%s takes %s", name, expected))
		}
		switch name {
		case "--feature-gates":
			errs = append(errs, o.checkGatePair(item))
		case "--enable-admission-plugins", "--disable-admission-plugins":
			_, err := o.find(pluginKind, item)
			errs = append(errs, err)
		}
	}
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

func (o Options) checkGatePair(pair string) error {
	gate, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(pair), "kube:"), "=")
	on, err := strconv.ParseBool(strings.TrimSpace(value))
	if err != nil {
		return fmt.Errorf("write the feature gate %s as %[1]s=true or %[1]s=false", gate)
	}
	return o.CheckGate(strings.TrimSpace(gate), on)
}
