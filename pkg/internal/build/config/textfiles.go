package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/base/agefile"
)

const maxTextFile = 16 << 20

// Files says where the files that values name are, and whether to open the secret ones.
type Files struct {
	Dir         string
	OpenSecrets bool
	// Keys decrypt each secretFile that ends in .age. With SkipEncrypted those stay unknown, as in a review.
	Keys          *agefile.Keyring
	SkipEncrypted bool
}

// readAll reads each file once, however many values name it.
func (f Files) readAll(texts []*Text) error {
	contents := map[string]string{}
	total := 0
	for _, t := range texts {
		if t.secret && !f.OpenSecrets {
			continue
		}
		path := f.Resolve(t.source, t.path)
		if value, done := contents[path]; done {
			t.value = value
			t.known = true
			continue
		}
		if err := f.read(t); err != nil {
			return err
		}
		total += len(t.value)
		if total > maxText {
			t.source.Errorf("the files that values name come to more than the limit of %d MiB", maxText>>20)
			return nil
		}
		if t.known {
			contents[path] = t.value
		}
	}
	return nil
}

// wrongPathErrors mean that the config names no file, as opposed to one that could not be read.
var wrongPathErrors = []error{fs.ErrNotExist, syscall.ENOTDIR, syscall.EISDIR, syscall.EINVAL, syscall.ENAMETOOLONG}

func isWrongPath(err error) bool {
	return slices.ContainsFunc(wrongPathErrors, func(wrong error) bool { return errors.Is(err, wrong) })
}

// read fills a value from its file. A wrong path is reported in the config; only other failures are returned.
func (f Files) read(t *Text) error {
	path := f.Resolve(t.source, t.path)
	data, err := readAtMost(path, maxTextFile+1)
	switch {
	case isWrongPath(err):
		t.source.Reject(fmt.Errorf("there is no file %s", path))
	case err != nil:
		return fmt.Errorf("reading %s: %w", t.source.Path(), err)
	case len(data) > maxTextFile:
		t.source.Reject(fmt.Errorf("%s is larger than %d MiB", path, maxTextFile>>20))
	default:
		t.value = string(data)
		t.known = true
	}
	return nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit))
}
