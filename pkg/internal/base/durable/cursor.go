package durable

import (
	"errors"
	"io/fs"
	"os"
	"strings"
)

// cursor keeps the directories above a file open for the next one. For each call, an os.Root opens every directory
// of the path anew, which is most of the work when there are thousands of files. A cursor suits paths that are in
// order, and one goroutine.
type cursor struct {
	top *os.Root
	// createMode, if set, is for the directories that are missing.
	createMode fs.FileMode
	// keepsMode is true once a new directory has shown that the umask takes nothing from createMode.
	keepsMode bool
	open      []openDir
}

type openDir struct {
	root *os.Root
	// prefix is its path and a slash.
	prefix string
}

// parentOf returns the directory of a file, which is good until the next call, and the file's name in it.
func (c *cursor) parentOf(name string) (dir *os.Root, base string, err error) {
	for !strings.HasPrefix(name, c.deepest().prefix) {
		c.leave()
	}
	for {
		parent := c.deepest()
		base, _, isDir := strings.Cut(name[len(parent.prefix):], "/")
		if !isDir {
			return parent.root, base, nil
		}
		if c.createMode != 0 {
			if err := c.makeDir(parent.root, base); err != nil {
				return nil, "", err
			}
		}
		root, err := parent.root.OpenRoot(base)
		if err != nil {
			return nil, "", err
		}
		c.open = append(c.open, openDir{root: root, prefix: name[:len(parent.prefix)+len(base)+1]})
	}
}

// makeDir creates a directory if it is missing, with exactly createMode under any umask.
func (c *cursor) makeDir(parent *os.Root, name string) error {
	err := parent.Mkdir(name, c.createMode)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil || c.keepsMode {
		return err
	}
	info, err := parent.Lstat(name)
	if err != nil {
		return err
	}
	c.keepsMode = info.Mode() == fs.ModeDir|c.createMode
	return parent.Chmod(name, c.createMode)
}

func (c *cursor) deepest() openDir {
	if len(c.open) == 0 {
		return openDir{root: c.top}
	}
	return c.open[len(c.open)-1]
}

func (c *cursor) leave() {
	_ = c.deepest().root.Close() // nothing was written through it
	c.open = c.open[:len(c.open)-1]
}

func (c *cursor) close() {
	for len(c.open) > 0 {
		c.leave()
	}
}
