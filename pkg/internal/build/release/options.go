package release

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/renderer/renderer/manifests"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// Options are the flags, feature gates, admission plugins and settings that one version of one program
// takes, by the tables in manifests/options.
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

var kindNouns = map[string]string{
	flagKind:    "flag",
	gateKind:    "feature gate",
	pluginKind:  "admission plugin",
	settingKind: "setting",
}

type optionKey struct{ kind, name string }

type optionRow struct {
	valueType string
	// in has an item for each version with the option. The item is "", or the value to which a gate is locked.
	in map[string]string
}

func (r optionRow) isIn(version string) bool {
	_, found := r.in[version]
	return found
}

type optionTable struct {
	versions []string
	rows     map[optionKey]optionRow
}

var optionTables sync.Map // a func() optionTable for each program, which reads the table once

// Options returns the options of a control-plane component, the kubelet or etcd, or the feature gates of kube-proxy.
func (r Release) Options(program string) Options {
	version := r.MinorName()
	if program == "etcd" {
		version = strings.Join(strings.Split(r.Etcd, ".")[:2], ".")
	}
	table := program
	if program == "kube-proxy" { // it has no table of its own, and has the same gates
		table = "kubelet"
	}
	load, _ := optionTables.LoadOrStore(table, sync.OnceValue(func() optionTable { return readOptions(table) }))
	return Options{program, version, load.(func() optionTable)}
}

func readOptions(program string) optionTable {
	text, err := manifests.FS.ReadFile("options/" + program + ".tsv")
	if err != nil {
		panic(fmt.Sprintf("an embedded table is missing: %v", err))
	}
	table := optionTable{rows: map[optionKey]optionRow{}}
	for line := range strings.Lines(string(text)) {
		fields := strings.Split(line, "\t")
		switch {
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
	if row.isIn(o.version) {
		return row, nil
	}
	problem := fmt.Sprintf("%s %s has no %s %s", o.program, o.version, kindNouns[kind], name)
	now := slices.Index(table.versions, o.version)
	if later := slices.IndexFunc(table.versions[now:], row.isIn); later >= 0 {
		return row, Unknown(problem + "; it comes in " + table.versions[now+later])
	}
	for i, version := range slices.Backward(table.versions[:now]) {
		if row.isIn(version) {
			return row, Unknown(problem + "; " + removal(version, table.versions[i+1]))
		}
	}
	var names []string
	for key, other := range table.rows {
		if key.kind == kind && other.isIn(o.version) {
			names = append(names, key.name)
		}
	}
	slices.Sort(names)
	if nearest, ok := diag.Nearest(name, names); ok {
		problem += " (did you mean " + nearest + "?)"
	}
	return row, Unknown(problem)
}

// removal says when an option went, given the last version that has it and the next one in the table,
// which may skip a minor.
func removal(last, next string) string {
	major, minor, _ := strings.Cut(last, ".")
	number, _ := strconv.Atoi(minor)
	if next != fmt.Sprintf("%s.%d", major, number+1) {
		return "it was removed after " + last + ", by " + next
	}
	return "it was removed in " + next
}

// CheckSetting validates a key of the program's config file.
func (o Options) CheckSetting(key string) error {
	_, err := o.find(settingKind, key)
	return err
}

// HasPlugin reports whether the API server has an admission plugin of this name.
func (o Options) HasPlugin(name string) bool {
	return o.table().rows[optionKey{pluginKind, name}].isIn(o.version)
}

// CheckGate validates a feature gate and its value.
func (o Options) CheckGate(name string, on bool) error {
	row, err := o.find(gateKind, name)
	if locked := row.in[o.version]; locked == strconv.FormatBool(!on) {
		return fmt.Errorf("in %s %s, the feature gate %s is locked to %s; remove it",
			o.program, o.version, name, locked)
	}
	return err
}

// CheckFlag validates one argument. A value never shows in the errors unless it is a name from the tables.
func (o Options) CheckFlag(arg string) []error {
	name, value, hasValue := strings.Cut(arg, "=")
	if o.program != "etcd" {
		name = strings.ReplaceAll(name, "_", "-")
	}
	row, err := o.find(flagKind, name)
	printsVersion := name == "--version" && !strings.HasPrefix(value, "v")
	switch {
	case err != nil:
		return []error{err}
	case name == "--help" || printsVersion:
		return []error{fmt.Errorf("with %s, %s prints that and ends", name, o.program)}
	case !hasValue && needsValue(row.valueType):
		return []error{fmt.Errorf("%s needs a value, or it takes the next flag for one; write %[1]s=VALUE", name)}
	case !hasValue:
		return nil
	case hasShellQuotes(row.valueType, cmdline.Flag(arg)):
		return []error{fmt.Errorf("no shell reads %s, so the quotes would be part of its value; take them out", name)}
	}
	var errs []error
	if expected := checkType(row.valueType, value); expected != "" {
		errs = append(errs, fmt.Errorf("%s takes %s", name, expected))
	}
	for _, item := range itemsOf(row.valueType, cmdline.Flag(arg)) {
		if expected := checkItem(name, item); expected != "" && o.program != "etcd" {
			errs = append(errs, fmt.Errorf("%s takes %s", name, expected))
		}
		switch name {
		case "--feature-gates":
			errs = append(errs, o.checkGatePair(item))
		case "--enable-admission-plugins", "--disable-admission-plugins":
			errs = append(errs, o.checkPlugin(name, item))
		}
	}
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

func (o Options) checkPlugin(flag, name string) error {
	if name == "" || name != strings.TrimSpace(name) {
		return fmt.Errorf("%s has a comma too many, or a space; put just one comma between plugins", flag)
	}
	_, err := o.find(pluginKind, name)
	return err
}

func (o Options) checkGatePair(pair string) error {
	gate, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(pair), "kube:"), "=")
	on, err := strconv.ParseBool(strings.TrimSpace(value))
	if err != nil {
		return fmt.Errorf("write the feature gate %s as %[1]s=true or %[1]s=false", gate)
	}
	return o.CheckGate(strings.TrimSpace(gate), on)
}
