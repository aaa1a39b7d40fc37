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
}

type cloudFile struct {
	Path        string `json:"path"`
	Permissions string `json:"permissions"`
	Encoding    string `json:"encoding"`
	Content     []byte `json:"content"`
	// Defer leaves the file to cloud-init's last stage, the first that sees a config fetched by a pointer.
	Defer bool `json:"defer"`
}

func (c cloudConfig) encode() ([]byte, error) {
	text, err := yamldoc.Marshal(c)
	return append([]byte(cloudConfigHeader), text...), err
}

// early returns what cloud-init acts on in its first stage.
func (m *Machine) early() cloudConfig {
	var c cloudConfig
	if i := slices.IndexFunc(m.Files, func(f File) bool { return f.Path == paths.Hostname }); i >= 0 {
		if c.Hostname = strings.TrimSpace(string(m.Files[i].Data)); strings.Contains(c.Hostname, ".") {
			c.FQDN, c.UseFQDN = c.Hostname, true
		}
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
	for _, f := range m.AllFiles() {
		c.Files = append(c.Files, cloudFile{f.Path, fmt.Sprintf("%04o", uint32(f.Mode)), "b64", append([]byte{}, f.Data...), true})
	}
	for _, f := range m.Dirs {
		c.Run = append(c.Run, []string{"install", "--directory", "--mode", fmt.Sprintf("%04o", uint32(f.Mode)), f.Path})
	}
	c.Run = append(c.Run, []string{"systemctl", "daemon-reload"}, []string{"systemctl", "restart", "systemd-modules-load.service"}, []string{"systemctl", "restart", "systemd-sysctl.service"})
	if slices.ContainsFunc(m.Files, func(f File) bool { return path.Ext(f.Path) == ".network" }) {
		c.Run = append(c.Run, []string{"networkctl", "reload"})
	}
	// An image may come with these running, and they have not read the new files.
	c.Run = append(c.Run, []string{"sh", "-c", "systemctl try-restart containerd.service docker.service 2>/dev/null || true"})
	var start []string
	for _, u := range m.Units {
		switch {
		case u.Masked:
			c.Run = append(c.Run, []string{"systemctl", "mask", "--now", u.Name})
		case u.Enabled != nil && *u.Enabled:
			c.Run = append(c.Run, []string{"systemctl", "enable", "--", u.Name})
			if !strings.Contains(u.Name, "@.") {
				start = append(start, u.Name)
			}
		case u.Enabled != nil:
			c.Run = append(c.Run, []string{"systemctl", "disable", "--now", u.Name})
		}
	}
	c.Run = append(c.Run, append([]string{"systemctl", "start", "--no-block", "--"}, start...))
	return c.encode()
}

// fromCloudInit reads a config that CloudInit wrote, and refuses any other.
func fromCloudInit(text []byte) (*Machine, error) {
	var c cloudConfig
	if yaml.UnmarshalStrict(text, &c) != nil {
		return nil, errForeign
	}
	m := &Machine{}
	if len(c.SSHKeys) > 0 {
		m.Users = []User{{SSHKeys: c.SSHKeys}}
	}
	for _, f := range c.Files {
		if !path.IsAbs(f.Path) {
			return nil, errForeign
		}
		m.addCloudFile(f)
	}
	for _, command := range c.Run {
		switch last := len(command) - 1; {
		case last == 4 && command[0] == "install":
			m.Dirs = append(m.Dirs, Dir{command[last], octal(command[3])})
		case last == 3 && command[1] == "mask":
			m.Unit(command[last]).Masked = true
		case last == 3 && (command[1] == "enable" || command[1] == "disable"):
			m.Unit(command[last]).Enabled = new(command[1] == "enable")
		}
	}
	m.Sort()
	again, err := m.CloudInit()
	var reread cloudConfig
	if err != nil || yaml.Unmarshal(again, &reread) != nil || !slices.EqualFunc(c.Run, reread.Run, slices.Equal) || len(c.Boot) > 0 {
		return nil, errForeign
	}
	return m, nil
}

func (m *Machine) addCloudFile(f cloudFile) {
	dir, name := path.Split(f.Path)
	unit, isDropin := strings.CutSuffix(strings.TrimPrefix(dir, UnitDir+"/"), ".d/")
	switch plain := octal(f.Permissions) != 0o644 || !strings.HasPrefix(dir, UnitDir+"/"); {
	case !plain && dir == UnitDir+"/" && len(f.Content) > 0:
		m.Unit(name).Contents = string(f.Content)
	case !plain && isDropin && !strings.Contains(unit, "/"):
		u := m.Unit(unit)
		u.Dropins = append(u.Dropins, Dropin{Name: name, Contents: string(f.Content)})
	default:
		m.Files = append(m.Files, File{Path: f.Path, Mode: octal(f.Permissions), Data: f.Content})
	}
}

func octal(text string) fs.FileMode {
	bits, _ := strconv.ParseUint(text, 8, 9) // 0, which is safe, if it is none
	return fs.FileMode(bits)
}

var errForeign = errors.New("this config holds more than a render writes, and only Ignition or cloud-init itself can apply that")

// Decode reads a node config in either form.
func Decode(text []byte) (*Machine, error) {
	if bytes.HasPrefix(text, []byte(cloudConfigHeader)) {
		return fromCloudInit(text)
	}
	return fromIgnition(text)
}

// In returns a machine of a real output.
func In(tree asset.Set, name string) (*Machine, error) {
	for _, system := range systems {
		if file, present := tree[path.Join(asset.Machines, system.FileName(name))]; present {
			return Decode(file.Data)
		}
	}
	return nil, fmt.Errorf("%s/ has no config of %s", asset.Machines, name)
}
