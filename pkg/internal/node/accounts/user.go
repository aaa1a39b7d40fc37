package accounts

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/model/sshkeys"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

// user is an account on a host. What is created for it is its own and private, as sshd demands.
// What is there already keeps its owner and mode, and a link stays a link.
type user struct {
	sshkeys.Account
	host host.Host
}

func findUser(h host.Host, name string) (user, bool, error) {
	files, err := read(h, sshkeys.Paths(""))
	if err != nil {
		return user{}, false, err
	}
	account, found := sshkeys.FindAccount(files, name)
	return user{account, h}, found && h.Exists(account.Home), nil
}

func (u user) files() (sshkeys.Files, error) { return read(u.host, sshkeys.Paths(u.Home)) }

func read(h host.Host, names []string) (sshkeys.Files, error) {
	files := sshkeys.Files{}
	for _, name := range names {
		target, err := h.Resolve(name)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(target)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		data, err := os.ReadFile(target)
		if err != nil {
			return nil, err
		}
		files[name] = sshkeys.File{Data: data, ModTime: info.ModTime()}
	}
	return files, nil
}

func (u user) apply(edits []sshkeys.Edit) error {
	for _, edit := range edits {
		if err := u.write(edit.Path, edit.After); err != nil {
			return err
		}
	}
	return nil
}

// write replaces a file below the home directory.
func (u user) write(name string, data []byte) error {
	if err := u.makeDir(path.Dir(name)); err != nil {
		return err
	}
	name, err := u.followLinks(name)
	if err != nil {
		return err
	}
	entry, err := u.host.ReadEntry(name)
	if errors.Is(err, fs.ErrNotExist) {
		entry = host.Entry{Mode: 0o600, Owner: &durable.Owner{UID: u.UID, GID: u.GID}}
	} else if err != nil {
		return err
	}
	entry.Data = data
	// Under SELinux the new file takes the label of its directory, which is the one that sshd may read.
	return u.host.WriteEntry(name, entry)
}

// followLinks returns the name that a file really has on the host.
func (u user) followLinks(name string) (string, error) {
	target, err := u.host.Resolve(name)
	if err != nil {
		return "", err
	}
	relative, err := filepath.Rel(u.host.Root, target)
	return "/" + relative, err
}

// staged ends the name of a directory that is not ready yet.
const staged = ".render-new"

// makeDir makes a directory below the home directory. It gets its name last, so a kill cannot leave it as root's.
func (u user) makeDir(name string) error {
	if u.host.Exists(name) {
		return nil
	}
	if err := u.makeDir(path.Dir(name)); err != nil {
		return err
	}
	if err := u.host.MkdirAll(name+staged, 0o700); err != nil {
		return err
	}
	dir, err := u.host.Path(name)
	if err != nil {
		return err
	}
	if err := os.Lchown(dir+staged, u.UID, u.GID); err != nil {
		return err
	}
	if err := labelForSSH(dir + staged); err != nil {
		return err
	}
	return os.Rename(dir+staged, dir)
}
