package secrets

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/durable"
)

// archive returns the files as a tar archive, from which tar makes a directory that only its owner can read.
func archive(files asset.Set) ([]byte, error) {
	modified := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) // GNU tar warns of 1970
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for _, dir := range durable.Parents(files.Paths()) {
		header := tar.Header{Typeflag: tar.TypeDir, Name: dir + "/", Mode: 0o700, ModTime: modified}
		if err := w.WriteHeader(&header); err != nil {
			return nil, err
		}
	}
	for _, name := range files.Paths() {
		contents := files[name].Data
		header := tar.Header{Name: name, Size: int64(len(contents)), Mode: 0o600, ModTime: modified}
		if err := w.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := w.Write(contents); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return data.Bytes(), err
}

// extract also reads what `tar -c` makes in a secrets directory. It refuses what it could not write back.
func extract(data []byte) (asset.Set, error) {
	files := asset.Set{}
	r := tar.NewReader(bytes.NewReader(data))
	for {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, errors.New("it holds no tar archive, or a damaged one")
		}
		name := path.Clean(header.Name)
		switch {
		case header.Typeflag == tar.TypeDir:
			continue
		case !fs.ValidPath(name) || name == ".":
			return nil, fmt.Errorf("its archive has the path %q, which is not inside a directory", header.Name)
		case header.Typeflag != tar.TypeReg || header.Size > int64(len(data)):
			return nil, fmt.Errorf("%q in its archive is not a plain file", header.Name)
		}
		contents, err := io.ReadAll(r)
		if err != nil {
			return nil, errors.New("its archive is cut short")
		}
		files[name] = asset.File{Data: contents}
	}
}
