package machine

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

const cloudConfigHeader = "#cloud-config\n"

// cloudConfig is the part of cloud-init's schema that is used. Commands are lists, so no shell reads their words.
type cloudConfig struct {
	Hostname string      `json:"hostname,omitempty"`
	FQDN     string      `json:"fqdn,omitempty"`
	UseFQDN  bool        `json:"prefer_fqdn_over_hostname,omitempty"`
	SSHKeys  []string    `json:"ssh_authorized_keys,omitempty"`
	Boot     [][]string  `json:"bootcmd,omitempty"`
	Files    []cloudFile `json:"write_files,omitempty"`
	Run      [][]string  `json:"runcmd,omitempty"`
	Power    *powerState `json:"power_state,omitempty"`
}

type cloudFile struct {
	Path        string `json:"path"`
	Permissions string `json:"permissions"`
	Encoding    string `json:"encoding"`
	Content     []byte `json:"content"`
	// Defer leaves the file to cloud-init's last stage, the first that sees a config fetched by a pointer.
	Defer bool `json:"defer"`
}

// The encodings of a cloudFile.
const (
	plainEncoding = "b64"
	gzipEncoding  = "gz+b64"
)

// isAsRendered is false if a key is missing or incomplete, as in the last file of a config that was cut short.
func (f cloudFile) isAsRendered() bool {
	hasMode := f.Permissions == formatMode(parseMode(f.Permissions))
	hasContent := f.Content != nil && (f.Encoding == plainEncoding || f.Encoding == gzipEncoding)
	return path.IsAbs(f.Path) && hasMode && hasContent && f.Defer
}

func (c cloudConfig) encode() ([]byte, error) {
	text, err := yamldoc.Marshal(c)
	return append([]byte(cloudConfigHeader), text...), err
}

// early returns what cloud-init acts on in its first stage.
func (m *Machine) early() cloudConfig {
	var c cloudConfig
	c.Hostname = strings.TrimSpace(string(m.File(paths.Hostname)))
	if strings.Contains(c.Hostname, ".") {
		c.FQDN = c.Hostname
		c.UseFQDN = true
	}
	for _, u := range m.Users { // they go to the image's default user
		c.SSHKeys = append(c.SSHKeys, u.SSHKeys...)
	}
	return c
}

// CloudInit returns the machine as a cloud-config. Unlike Ignition, cloud-init runs on
// a system that is already up, so its commands also put the files into effect.
func (m *Machine) CloudInit() ([]byte, error) {
	c := m.early()
	files := m.AllFiles()
	stored := storedFiles(files)
	for _, f := range files {
		encoding := plainEncoding
		if stored[f.Path].compressed {
			encoding = gzipEncoding
		}
		c.Files = append(c.Files, cloudFile{
			Path:        f.Path,
			Permissions: formatMode(f.Mode),
			Encoding:    encoding,
			Content:     append([]byte{}, stored[f.Path].data...), // nil would be written as null
			Defer:       true,
		})
	}
	c.Run = m.commands()
	if len(m.KernelArguments()) > 0 {
		c.Power = rebootForArguments()
	}
	return c.encodeWith(sectionsOf(m.File(paths.FirstBoot)))
}

// commands returns those that make the directories, and put the files and units into effect.
func (m *Machine) commands() [][]string {
	var commands [][]string
	run := func(words ...string) { commands = append(commands, words) }
	for _, d := range m.Dirs {
		run("install", "--directory", "--mode", formatMode(d.Mode), d.Path)
	}
	for _, f := range m.Files {
		if f.Owner.IsSet() { // write_files takes only names, and would give the owner new directories too
			run("chown", "--", f.Owner.String(), f.Path)
		}
	}
	run("systemctl", "daemon-reload")
	run("systemctl", "restart", "systemd-modules-load.service")
	run("systemctl", "restart", "systemd-sysctl.service")
	if slices.ContainsFunc(m.Files, func(f File) bool { return path.Ext(f.Path) == ".network" }) {
		run("networkctl", "reload")
	}
	commands = append(commands, m.timeCommands()...)
	// An image may come with these running, and they have not read the new files.
	run("sh", "-c", "systemctl try-restart containerd.service docker.service 2>/dev/null || true")
	var start []string
	for _, u := range m.Units {
		switch {
		case u.Masked:
			run("systemctl", "mask", "--now", u.Name)
		case u.IsEnabled():
			run("systemctl", "enable", "--", u.Name)
			if !strings.Contains(u.Name, "@.") {
				start = append(start, u.Name)
			}
		case u.IsDisabled():
			run("systemctl", "disable", "--now", u.Name)
		}
	}
	starter := []string{"systemctl", "start", "--no-block", "--"}
	if len(m.KernelArguments()) > 0 {
		starter = []string{"sh", "-c", startOrRebootScript, "sh"}
	}
	return append(commands, append(starter, start...))
}

// fromCloudInit reads a config that CloudInit wrote, and refuses any other.
func fromCloudInit(text []byte) (*Machine, error) {
	if bytes.Contains(text, []byte("path: "+paths.FirstBoot+"\n")) {
		return fromMergedCloudInit(text)
	}
	return fromPlainCloudInit(text)
}

func fromPlainCloudInit(text []byte) (*Machine, error) {
	var c cloudConfig
	if yaml.UnmarshalStrict(text, &c) != nil {
		return nil, errNotAsRendered
	}
	m := &Machine{}
	if len(c.SSHKeys) > 0 {
		m.Users = []User{{SSHKeys: c.SSHKeys}}
	}
	decompress := decompressor{limit: maxDecompressed}
	for _, f := range c.Files {
		if !f.isAsRendered() {
			return nil, errNotAsRendered
		}
		data, err := decompress.contents(f.Path, storedFile{data: f.Content, compressed: f.Encoding == gzipEncoding})
		if err != nil {
			return nil, err
		}
		m.addPlainFile(File{Path: f.Path, Mode: parseMode(f.Permissions), Data: data})
	}
	for _, command := range c.Run {
		switch last := len(command) - 1; {
		case last == 4 && command[0] == "install":
			m.Dirs = append(m.Dirs, Dir{Path: command[last], Mode: parseMode(command[3])})
		case last == 3 && command[0] == "chown":
			m.setOwner(command[last], ParseOwner(command[2]))
		case last == 3 && command[1] == "mask":
			m.Unit(command[last]).Masked = true
		case last == 3 && (command[1] == "enable" || command[1] == "disable"):
			m.Unit(command[last]).Enabled = new(command[1] == "enable")
		}
	}
	m.Sort()
	powerIsOurs := (c.Power != nil) == (len(m.KernelArguments()) > 0)
	if len(c.Boot) > 0 || !powerIsOurs || !slices.EqualFunc(c.Run, m.commands(), slices.Equal) {
		return nil, errNotAsRendered
	}
	return m, nil
}

// addPlainFile is the reverse of AllFiles: it takes a file of systemd's for the unit or the drop-in that it is.
func (m *Machine) addPlainFile(f File) {
	dir, name := path.Split(f.Path)
	unit, isDropin := strings.CutSuffix(strings.TrimPrefix(dir, UnitDir+"/"), ".d/")
	isDropin = isDropin && !strings.Contains(unit, "/")
	isUnit := dir == UnitDir+"/" && len(f.Data) > 0
	forSystemd := f.Mode == 0o644 && strings.HasPrefix(dir, UnitDir+"/")
	switch {
	case isPrivateUnit(f):
		m.addPrivateUnit(f)
	case forSystemd && isUnit:
		m.Unit(name).Contents = string(f.Data)
	case forSystemd && isDropin:
		u := m.Unit(unit)
		u.Dropins = append(u.Dropins, Dropin{Name: name, Contents: string(f.Data)})
	default:
		m.Files = append(m.Files, f)
	}
}

func formatMode(mode fs.FileMode) string { return fmt.Sprintf("%04o", uint32(mode)) }

func parseMode(text string) fs.FileMode {
	bits, _ := strconv.ParseUint(text, 8, 9) // 0, which is safe, if it is none
	return fs.FileMode(bits)
}

var errForeign = errors.New(
	"this config holds more than a render writes, and only Ignition or cloud-init itself can apply that")

// errNotAsRendered is for YAML, which has no closing bracket to show that it is whole.
var errNotAsRendered = fmt.Errorf("%w; or else it was cut short", errForeign)

// Decode reads a node config in either form.
func Decode(text []byte) (*Machine, error) {
	if bytes.HasPrefix(text, []byte(cloudConfigHeader)) {
		return fromCloudInit(text)
	}
	return fromIgnition(text)
}

// In returns the machine of that name in an output that is not a review.
func In(output asset.Set, name string) (*Machine, error) {
	for _, system := range systems {
		if file, present := output[path.Join(asset.Machines, system.FileName(name))]; present {
			return DecodeRendered(file.Data)
		}
	}
	return nil, fmt.Errorf("%s/ has no config of %s", asset.Machines, name)
}

// DecodeRendered is Decode for a file of an output. Ignition's validator has accepted that once, and takes several
// times as long as the decoding, which a diff of thousands of machines would feel.
func DecodeRendered(text []byte) (*Machine, error) {
	if bytes.HasPrefix(text, []byte(cloudConfigHeader)) {
		return fromCloudInit(text)
	}
	return fromRenderedIgnition(text)
}
