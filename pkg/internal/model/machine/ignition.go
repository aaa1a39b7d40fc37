package machine

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	"k8s.io/utils/ptr"
)

// Ignition returns the machine as a config of spec 3.4.0, the newest that every
// supported OS release reads. What Ignition would even warn of is an error.
func (m *Machine) Ignition() ([]byte, error) {
	return validAndEncoded(m.ignition())
}

func validAndEncoded(cfg types.Config) ([]byte, error) {
	if err := validateIgnition(cfg); err != nil {
		return nil, err
	}
	return encodeIgnition(cfg)
}

func encodeIgnition(cfg types.Config) ([]byte, error) {
	text, err := json.Marshal(cfg)
	return append(text, '\n'), err
}

// fromIgnition reads a config that the Ignition method wrote. It refuses one that asks for more than this model holds.
func fromIgnition(text []byte) (*Machine, error) {
	cfg, _, err := v3_4.ParseCompatibleVersion(text)
	if err != nil {
		return nil, fmt.Errorf("not an Ignition config of spec 3.4 or older, nor a cloud-config: %w", err)
	}
	return machineOf(cfg)
}

func fromRenderedIgnition(text []byte) (*Machine, error) {
	var cfg types.Config
	if err := json.Unmarshal(text, &cfg); err != nil {
		return nil, err
	}
	return machineOf(cfg)
}

func machineOf(whole types.Config) (*Machine, error) {
	cfg := withoutFirstBoot(whole)
	m := &Machine{}
	// The files are compared as they are stored, so another version of the compressor may have written them.
	resources := make(map[string]types.Resource, len(cfg.Storage.Files))
	decompress := decompressor{limit: maxDecompressed}
	for _, d := range cfg.Storage.Directories {
		m.Dirs = append(m.Dirs, Dir{Path: d.Path, Mode: fs.FileMode(ptr.Deref(d.Mode, 0o755))})
	}
	for _, f := range cfg.Storage.Files {
		data, isInline := fromInline(f.Contents)
		if !isInline {
			return nil, fmt.Errorf("the contents of %s are not in the config itself", f.Path)
		}
		stored := storedFile{data: data, compressed: ptr.Deref(f.Contents.Compression, "") == ignitionGzip}
		data, err := decompress.contents(f.Path, stored)
		if err != nil {
			return nil, err
		}
		resources[f.Path] = types.Resource{Source: f.Contents.Source, Compression: stored.ignitionCompression()}
		mode := fs.FileMode(ptr.Deref(f.Mode, 0o644))
		m.Files = append(m.Files, File{Path: f.Path, Mode: mode, Owner: OwnerOf(f.Node), Data: data})
	}
	for _, l := range cfg.Storage.Links {
		target := []byte(ptr.Deref(l.Target, ""))
		m.Files = append(m.Files, File{Path: l.Path, Mode: fs.ModeSymlink, Owner: OwnerOf(l.Node), Data: target})
	}
	for _, u := range cfg.Systemd.Units {
		unit := Unit{
			Name:     u.Name,
			Contents: ptr.Deref(u.Contents, ""),
			Enabled:  u.Enabled,
			Masked:   ptr.Deref(u.Mask, false),
		}
		for _, d := range u.Dropins {
			unit.Dropins = append(unit.Dropins, Dropin{Name: d.Name, Contents: ptr.Deref(d.Contents, "")})
		}
		m.Units = append(m.Units, unit)
	}
	for _, u := range cfg.Passwd.Users {
		user := User{Name: u.Name}
		for _, key := range u.SSHAuthorizedKeys {
			user.SSHKeys = append(user.SSHKeys, string(key))
		}
		m.Users = append(m.Users, user)
	}
	m.joinPrivateUnit()
	if !sameIgnition(whole, m.ignitionWith(resources)) {
		return nil, errForeign
	}
	if len(cfg.Storage.Links) > 0 {
		m.Sort()
	}
	return m, nil
}

// ignitionFiles returns the files that Ignition writes as such. It has a section of its own for units.
func (m *Machine) ignitionFiles() []File { return slices.Concat(m.Files, m.privateUnitFiles()) }

func (m *Machine) ignition() types.Config {
	resources := make(map[string]types.Resource, len(m.Files))
	for name, stored := range storedFiles(m.ignitionFiles()) {
		resource := inline(stored.data)
		resource.Compression = stored.ignitionCompression()
		resources[name] = resource
	}
	return m.ignitionWith(resources)
}

// ignitionWith takes the contents of each file from resources, by its path.
func (m *Machine) ignitionWith(resources map[string]types.Resource) types.Config {
	cfg := types.Config{Ignition: types.Ignition{Version: types.MaxVersion.String()}}
	for _, f := range m.Dirs {
		cfg.Storage.Directories = append(cfg.Storage.Directories, types.Directory{
			Node:               types.Node{Path: f.Path},
			DirectoryEmbedded1: types.DirectoryEmbedded1{Mode: new(int(f.Mode))},
		})
	}
	for _, f := range m.ignitionFiles() {
		node := types.Node{Path: f.Path, Overwrite: new(true)}
		node.User, node.Group = f.Owner.ignition()
		if f.IsLink() {
			link := types.Link{Node: node, LinkEmbedded1: types.LinkEmbedded1{Target: new(string(f.Data))}}
			cfg.Storage.Links = append(cfg.Storage.Links, link)
			continue
		}
		cfg.Storage.Files = append(cfg.Storage.Files, types.File{
			Node:          node,
			FileEmbedded1: types.FileEmbedded1{Mode: new(int(f.Mode)), Contents: resources[f.Path]},
		})
	}
	for _, u := range m.Units {
		unit := types.Unit{Name: u.Name, Enabled: u.Enabled, Mask: ifSet(u.Masked)}
		if !u.Private {
			unit.Contents = ifSet(u.Contents)
		}
		for _, d := range u.Dropins {
			unit.Dropins = append(unit.Dropins, types.Dropin{Name: d.Name, Contents: &d.Contents})
		}
		cfg.Systemd.Units = append(cfg.Systemd.Units, unit)
	}
	for _, u := range m.Users {
		user := types.PasswdUser{Name: u.Name}
		for _, key := range u.SSHKeys {
			user.SSHAuthorizedKeys = append(user.SSHAuthorizedKeys, types.SSHAuthorizedKey(key))
		}
		cfg.Passwd.Users = append(cfg.Passwd.Users, user)
	}
	for _, argument := range m.KernelArguments() {
		cfg.KernelArguments.ShouldExist = append(cfg.KernelArguments.ShouldExist, types.KernelArgument(argument))
	}
	return m.withFirstBoot(cfg)
}

const (
	inlinePrefix = "data:;base64,"
	ignitionGzip = "gzip"
)

func (f storedFile) ignitionCompression() *string {
	if f.compressed {
		return new(ignitionGzip)
	}
	return nil
}

func inline(data []byte) types.Resource {
	return types.Resource{Source: new(inlinePrefix + base64.StdEncoding.EncodeToString(data))}
}

func fromInline(resource types.Resource) ([]byte, bool) {
	encoded, isInline := strings.CutPrefix(ptr.Deref(resource.Source, ""), inlinePrefix)
	data, err := base64.StdEncoding.DecodeString(encoded)
	return data, isInline && err == nil
}

const bearer = "Bearer "

func (p Pointer) ignition() ([]byte, error) {
	cfg := types.Config{Ignition: types.Ignition{Version: types.MaxVersion.String()}}
	target := &cfg.Ignition.Config.Replace
	target.Source = &p.URL
	if p.Token != "" {
		target.HTTPHeaders = types.HTTPHeaders{{Name: "Authorization", Value: new(bearer + p.Token)}}
		cfg.Ignition.Security.TLS.CertificateAuthorities = []types.Resource{inline(p.CA)}
	}
	return validAndEncoded(cfg)
}

func pointerFromIgnition(text []byte) (Pointer, bool) {
	cfg, _, err := v3_4.Parse(text)
	target := cfg.Ignition.Config.Replace
	cas := cfg.Ignition.Security.TLS.CertificateAuthorities
	isPointer := target.Source != nil && len(target.HTTPHeaders) == 1 && len(cas) == 1
	if err != nil || !isPointer {
		return Pointer{}, false
	}
	ca, isInline := fromInline(cas[0])
	if !isInline {
		return Pointer{}, false
	}
	token := strings.TrimPrefix(ptr.Deref(target.HTTPHeaders[0].Value, ""), bearer)
	return Pointer{URL: *target.Source, Token: token, CA: ca}, true
}

func ifSet[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
