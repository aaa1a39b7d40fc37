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
)

// File is a file of the user's for a machine.
type File struct {
	located
	Path     string `json:"path" need:"" doc:"An absolute path on the machine"`
	Mode     *Mode  `json:"mode,omitzero" doc:"The permissions in octal, such as \"0755\". Default: 0644, or 0600 from a secretFile"`
	Contents *Text  `json:"contents,omitzero" doc:"The contents"`
}

// Mode is a file's permission bits, written in octal.
type Mode fs.FileMode

func (m *Mode) UnmarshalText(text []byte) error {
	written := string(text)
	bits, err := strconv.ParseUint(strings.TrimPrefix(written, "0o"), 8, 32)
	decimal, _ := strconv.ParseUint(written, 10, 32)
	switch {
	case !strings.HasPrefix(written, "0") && decimal > 0 && decimal <= 0o777 && decimal&0o600 == 0o600:
		return fmt.Errorf("%s could be decimal or octal; write a mode with a leading zero: in decimal it means %04o", written, decimal)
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
	top.Mode, top.Contents = cmp.Or(top.Mode, f.Mode), cmp.Or(top.Contents, f.Contents)
	return top
}

// volatileFolders are mounted afresh at boot, over whatever was written there.
var volatileFolders = []string{"/dev", "/proc", "/run", "/sys", "/tmp", "/var/lock", "/var/run"}

// systemFolders are those of the OS for which a file of the user's may be meant.
var systemFolders = []string{
	"/etc/modprobe.d", "/etc/profile.d", "/etc/ssh", "/etc/ssl", "/etc/ssl/certs", "/etc/sudoers.d", "/etc/udev", "/etc/udev/rules.d",
	"/home", "/mnt", "/opt", "/root", "/srv", "/var", "/var/lib", "/var/log", "/var/tmp",
}

const maxFileName = 255

func (f File) check(r diag.Report) {
	r = r.At("path")
	switch clean := path.Join("/", f.Path); {
	case f.Path == "":
		r.Add(errRequired)
	case strings.ContainsFunc(f.Path, unicode.IsControl):
		r.Errorf("%q holds a control character", f.Path)
	case strings.HasSuffix(f.Path, "/") || clean == "/":
		r.Errorf("%s names a directory, not a file", f.Path)
	case slices.Contains(systemFolders, f.Path):
		r.Errorf("%s is a directory on every machine; give the path of a file in it", f.Path)
	case f.Path != clean:
		r.Errorf("%s is not a plain absolute path; did you mean %s?", f.Path, clean)
	case slices.ContainsFunc(strings.Split(f.Path, "/"), func(part string) bool { return len(part) > maxFileName }):
		r.Errorf("a part of this path is longer than %d bytes", maxFileName)
	}
	for _, folder := range volatileFolders {
		if strings.HasPrefix(f.Path+"/", folder+"/") {
			r.Errorf("nothing written under %s is left once the machine has booted; use /etc, /opt or /var/lib", folder)
		}
	}
}
