package config

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// File is a file of the user's for a machine.
type File struct {
	yamldoc.Located
	Path     string `json:"path" need:"" doc:"An absolute path on the machine"`
	Mode     *Mode  `json:"mode,omitzero" doc:"The permissions in octal, such as \"0755\". Default: 0644, or 0600 if the contents are a secretFile"`
	Owner    *Owner `json:"owner,omitzero" doc:"user or user:group, each a name or a number, such as \"1000:1000\". A name has to exist on the machine. Default: root"`
	Contents *Text  `json:"contents,omitzero" doc:"The contents"`

	// below is the same file in the layers below this one.
	below *File
}

// SourceOf returns the place of a key's value, in the topmost layer that has one.
func (f File) SourceOf(key string) diag.Report {
	if f.below != nil && !f.Source.At(key).Written() {
		return f.below.SourceOf(key)
	}
	return f.Source.At(key)
}

// HasKnownContents is false if there are none, and in a review if they are a secretFile.
func (f File) HasKnownContents() bool { return f.Contents.isKnown() }

// Mode is a file's permission bits, written in octal.
type Mode fs.FileMode

func (m *Mode) UnmarshalText(text []byte) error {
	written := string(text)
	bits, err := strconv.ParseUint(strings.TrimPrefix(written, "0o"), 8, 32)
	decimal, _ := strconv.ParseUint(written, 10, 32)
	// Ignition's JSON has modes in decimal, so 420 may have been copied from there to mean 0644.
	usualInDecimal := decimal <= 0o777 && decimal&0o600 == 0o600
	switch {
	case !strings.HasPrefix(written, "0") && usualInDecimal:
		return fmt.Errorf("%s could be decimal or octal; write a mode with a leading zero: in decimal it means %04o",
			written, decimal)
	case err != nil:
		return fmt.Errorf("got %q, expected an octal mode such as 0644", written)
	case bits > 0o777:
		return fmt.Errorf("%s has setuid, setgid or sticky bits, which Ignition 3.4 does not apply", written)
	case !strings.HasPrefix(written, "0"):
		return fmt.Errorf("%s could be decimal or octal; write a mode with a leading zero, such as 0%[1]s", written)
	}
	*m = Mode(bits)
	return nil
}

func (m Mode) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%04o", uint32(m)), nil }

func (f File) with(top File) File {
	top.below = &f
	top.Mode = cmp.Or(top.Mode, f.Mode)
	top.Owner = cmp.Or(top.Owner, f.Owner)
	top.Contents = cmp.Or(top.Contents, f.Contents)
	return top
}

// systemDirs exist on every machine. A user may name one by mistake, meaning a file in it.
var systemDirs = []string{
	"/etc/modprobe.d", "/etc/profile.d", "/etc/ssh", "/etc/ssl", "/etc/ssl/certs", "/etc/sudoers.d",
	"/etc/udev", "/etc/udev/rules.d",
	"/home", "/mnt", "/opt", "/root", "/srv", "/var", "/var/lib", "/var/log", "/var/tmp",
}

const maxFileName = 255

func (f File) check(r diag.Report) {
	f.checkPath(r.At("path"))
	isStaticPod := path.Dir(f.Path) == paths.StaticPods && !strings.HasPrefix(path.Base(f.Path), ".")
	if isStaticPod && !f.Contents.IsSecret() {
		// The file reaches the kubelet byte for byte, and its parser refuses a bad byte even in a comment.
		r.At("contents").Add(f.Contents.checkIntact())
	}
	if slices.Contains(certificateSuffixes, path.Ext(f.Path)) && f.HasKnownContents() {
		r.At("contents").Add(checkCertificateBlocks(f.Contents))
	}
	checkContainerdFile(r.At("contents"), f)
}

func (f File) checkPath(r diag.Report) {
	clean := path.Join("/", f.Path)
	switch {
	case f.Path == "":
		r.Add(errRequired)
	case strings.ContainsFunc(f.Path, unicode.IsControl):
		r.Errorf("%q holds a control character", f.Path)
	case strings.HasSuffix(f.Path, "/") || clean == "/":
		r.Errorf("%s names a directory, not a file", f.Path)
	case slices.Contains(systemDirs, f.Path):
		r.Errorf("%s is a directory on every machine; give the path of a file in it", f.Path)
	case f.Path != clean:
		r.Errorf("%s is not a plain absolute path; did you mean %s?", f.Path, clean)
	case slices.ContainsFunc(strings.Split(f.Path, "/"), func(part string) bool { return len(part) > maxFileName }):
		r.Errorf("a part of this path is longer than %d bytes", maxFileName)
	}
	if dir := paths.VolatileDirOf(f.Path); dir != "" {
		r.Errorf("nothing written under %s is left once the machine has booted; use /etc, /opt or /var/lib", dir)
	}
}
