package sshkeys

import (
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// RecordFile lists the keys that the config once set, and that have not been removed since.
const RecordFile = paths.State + "/ssh-keys"

const osRelease = "/etc/os-release"

// passwdFiles are where accounts are: the usual place, then those of the accounts that Flatcar and ostree ship.
var passwdFiles = []string{"/etc/passwd", "/usr/share/baselayout/passwd", "/usr/lib/passwd"}

// File is a file of a machine. If its path is a link, this is what the link leads to.
type File struct {
	Data []byte
	// ModTime need only be right to the second.
	ModTime time.Time
}

// Files are those of Paths that a machine has, by path. Whoever collects them has to fail on one that is there but
// cannot be read: here it would count as missing.
type Files map[string]File

// Read returns the contents of a file, or nil.
func (f Files) Read(name string) []byte { return f[name].Data }

// ModTime returns when a file was last written, or the zero time.
func (f Files) ModTime(name string) time.Time { return f[name].ModTime }

func (f Files) has(name string) bool {
	_, present := f[name]
	return present
}

// Paths returns every file that this package may look at. With no home, it returns those that FindAccount needs.
// Cloud-init's files hold the machine's secrets.
func Paths(home string) []string {
	names := append([]string{}, passwdFiles...)
	if home == "" {
		return names
	}
	names = append(names, KeyFiles(home)...)
	return append(names, RecordFile, osRelease, paths.ClusterCA, ignitionPreset, userData)
}

func sshDir(home string) string { return path.Join(home, ".ssh") }

// FragmentDir returns the directory in which each program that authorizes keys has a file of its own.
func FragmentDir(home string) string { return path.Join(sshDir(home), "authorized_keys.d") }

func authorizedKeys(home string) string   { return path.Join(sshDir(home), "authorized_keys") }
func ignitionFragment(home string) string { return path.Join(FragmentDir(home), "ignition") }
func ownFragment(home string) string      { return path.Join(FragmentDir(home), "render") }

// KeyFiles returns the files in which a key of the config may be.
func KeyFiles(home string) []string {
	return []string{authorizedKeys(home), ignitionFragment(home), ownFragment(home)}
}

// Account is a user of a machine.
type Account struct {
	Home     string
	UID, GID int
}

// FindAccount returns a machine's local user of that name, and reports whether there is one.
func FindAccount(files Files, user string) (Account, bool) {
	for _, name := range passwdFiles {
		for line := range strings.Lines(string(files.Read(name))) {
			fields := strings.Split(line, ":") // name, password, user, group, full name, home, shell
			if len(fields) != 7 || fields[0] != user {
				continue
			}
			uid, uidErr := strconv.Atoi(fields[2])
			gid, gidErr := strconv.Atoi(fields[3])
			usable := uidErr == nil && gidErr == nil && path.IsAbs(fields[5])
			return Account{Home: fields[5], UID: uid, GID: gid}, usable
		}
	}
	return Account{}, false
}
