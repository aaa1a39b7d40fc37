package survey

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/sshkeys"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// sections are the parts of the probe's output, by name.
type sections map[string][]byte

// parseSections passes over whatever the login shell has printed before the first section, and after the last.
func parseSections(output []byte) (sections, error) {
	_, output, _ = bytes.Cut(output, []byte("\n== begin"))
	output, _, whole := bytes.Cut(output, []byte("\n== end\n"))
	if !whole {
		return nil, errors.New("its description of itself is cut short; does its login run commands as they are given?")
	}
	found := sections{}
	for _, part := range bytes.Split(output, []byte("\n== "))[1:] {
		name, body, _ := bytes.Cut(part, []byte("\n"))
		text, err := base64.StdEncoding.AppendDecode(nil, body)
		if err != nil {
			return nil, errors.New("its description of itself is damaged; does its login print in the background?")
		}
		found[string(name)] = text
	}
	// Even an archive of nothing has its trailer. Without its files, a node would pass for a bare host.
	if len(found["files"]) == 0 {
		return nil, errors.New("its tar has sent nothing; is it GNU's?")
	}
	return found, nil
}

func (s sections) text(name string) string { return strings.TrimSpace(string(s[name])) }

func (s sections) log(name string) []string {
	const longest = 500
	var log []string
	for _, line := range lines(s[name]) {
		if len(line) > longest {
			line = line[:longest/2] + " … " + line[len(line)-longest/2:]
		}
		log = append(log, diag.Printable(strings.ToValidUTF8(line, "")))
	}
	return log
}

var architectures = map[string]string{"x86_64": "amd64", "aarch64": "arm64"}

func parseReport(output []byte) (*Report, error) {
	s, err := parseSections(output)
	if err != nil {
		return nil, err
	}
	files, err := s.files()
	if err != nil {
		return nil, fmt.Errorf("reading the files that it sent: %w", err)
	}
	seconds, _, _ := strings.Cut(s.text("uptime"), " ")
	uptime, _ := time.ParseDuration(seconds + "s") // without it, no restart is waited for
	_, build, _ := strings.Cut(s.text("version"), "\nbuild ")
	return &Report{
		Arch:     cmp.Or(architectures[s.text("machine")], diag.Printable(s.text("machine"))),
		Boot:     s.text("boot"),
		Uptime:   uptime,
		Build:    diag.Printable(build),
		Entries:  s.entries(),
		Owners:   s.owners(),
		Files:    files,
		Units:    s.units(),
		Programs: s.programs(),
		Members:  parseMembers(s["members"]),
	}, nil
}

func (s sections) files() (sshkeys.Files, error) {
	files := sshkeys.Files{}
	for name, text := range s {
		if file, isCertificate := strings.CutPrefix(name, "certificate "); isCertificate && len(text) > 0 {
			files[file] = sshkeys.File{Data: text}
		}
	}
	archive := tar.NewReader(bytes.NewReader(s["files"]))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		files[strings.TrimPrefix(header.Name, ".")] = sshkeys.File{Data: data, ModTime: header.ModTime}
	}
}

// The kinds of file in a mode as stat(2) gives it.
const (
	kindBits    = 0o170000
	regularKind = 0o100000
	linkKind    = 0o120000
)

func (s sections) entries() map[string]Entry {
	digests := map[string]string{}
	for line := range strings.SplitSeq(string(s["digests"]), "\x00") {
		digest, name, _ := strings.Cut(line, "  .")
		digests[name] = digest
	}
	links := strings.Split(string(s["links"]), "\x00")
	for i := 0; i+1 < len(links); i += 2 {
		digests[strings.TrimPrefix(links[i], ".")] = linkEntry(links[i+1]).Digest
	}
	entries := map[string]Entry{}
	for line := range strings.SplitSeq(string(s["modes"]), "\x00") {
		hex, name, _ := strings.Cut(line, " .")
		raw, err := strconv.ParseUint(hex, 16, 32)
		if err != nil {
			continue
		}
		mode := fs.FileMode(raw) & fs.ModePerm
		switch raw & kindBits {
		case regularKind:
		case linkKind:
			mode = fs.ModeSymlink
		default:
			mode |= fs.ModeIrregular
		}
		entries[name] = Entry{Mode: mode, Digest: digests[name]}
	}
	return entries
}

func (s sections) owners() map[string]Ownership {
	owners := map[string]Ownership{}
	for line := range strings.SplitSeq(string(s["owners"]), "\x00") {
		accounts, name, found := strings.Cut(line, " ./")
		ids, names, _ := strings.Cut(accounts, " ")
		if found {
			owners["/"+name] = Ownership{IDs: machine.ParseOwner(ids), Names: machine.ParseOwner(names)}
		}
	}
	return owners
}

func (s sections) units() map[string]Unit {
	units := map[string]Unit{}
	for block := range strings.SplitSeq(s.text("units"), "\n\n") {
		properties := map[string]string{}
		for _, line := range lines([]byte(block)) {
			key, value, _ := strings.Cut(line, "=")
			properties[key] = diag.Printable(value)
		}
		name := properties["Id"]
		if name == "" {
			continue
		}
		restarts, _ := strconv.Atoi(properties["NRestarts"]) // only a service has any
		units[name] = Unit{
			Active:     properties["ActiveState"],
			Sub:        properties["SubState"],
			FileState:  properties["UnitFileState"],
			Invocation: properties["InvocationID"],
			Restarts:   restarts,
			HasJob:     properties["Job"] != "" && properties["Job"] != "0",
			Log:        s.log("journal " + name),
		}
	}
	return units
}

func (s sections) programs() map[string]Program {
	programs := map[string]Program{}
	for section := range s {
		if name, isHealth := strings.CutPrefix(section, "health "); isHealth {
			programs[name] = Program{
				Problem: healthProblem(name, s.text(section)),
				Started: s.started(name),
				Log:     s.log("log " + name),
			}
		}
	}
	return programs
}

// healthProblem reads the answer of a health endpoint, or curl's complaint.
func healthProblem(program, answer string) string {
	var etcd struct{ Health, Reason string }
	if program == staticpod.Etcd && json.Unmarshal([]byte(answer), &etcd) == nil {
		if etcd.Health == "true" {
			return ""
		}
		return diag.Printable(cmp.Or(etcd.Reason, "it says that it is not healthy"))
	}
	if answer == "ok" {
		return ""
	}
	var status struct{ Message string } // an API server that has yet to read its roles refuses even a probe
	if json.Unmarshal([]byte(answer), &status) == nil && status.Message != "" {
		return diag.Printable(status.Message)
	}
	for _, line := range lines([]byte(answer)) {
		if check, failed := strings.CutPrefix(line, "[-]"); failed {
			return diag.Printable(strings.TrimSuffix(check, ": reason withheld"))
		}
	}
	first, _, _ := strings.Cut(answer, "\n")
	return diag.Printable(cmp.Or(first, "it does not answer"))
}

// started reads the lines of /proc/PID/stat, as proc_pid_stat(5) describes them.
func (s sections) started(program string) time.Duration {
	const (
		nameLength = 15
		nameField  = 1
		startField = 21
		tick       = 10 * time.Millisecond
	)
	var newest time.Duration
	for _, line := range lines(s["processes"]) {
		fields := strings.Fields(line)
		if len(fields) > startField && fields[nameField] == "("+program[:min(len(program), nameLength)]+")" {
			ticks, _ := strconv.ParseInt(fields[startField], 10, 64) // the kernel wrote it
			newest = max(newest, time.Duration(ticks)*tick)
		}
	}
	return newest
}

// parseMembers returns none if etcd did not answer.
func parseMembers(answer []byte) []Member {
	var list struct {
		Members []struct {
			Name                 string
			PeerURLs, ClientURLs []string
			IsLearner            bool
		}
	}
	_ = json.Unmarshal(answer, &list) // the member's health says why
	var members []Member
	for _, listed := range list.Members {
		member := Member{
			Name:    diag.Printable(listed.Name),
			Learner: listed.IsLearner,
			Started: len(listed.ClientURLs) > 0,
		}
		for _, url := range listed.PeerURLs {
			if peer, err := netip.ParseAddrPort(strings.TrimPrefix(url, "https://")); err == nil {
				member.Address = peer.Addr()
			}
		}
		members = append(members, member)
	}
	return members
}
