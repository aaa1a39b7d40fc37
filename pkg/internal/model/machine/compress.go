package machine

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"k8s.io/utils/lru"

	"github.com/renderer/renderer/pkg/internal/base/parallel"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// A large node config holds its files in gzip, which Ignition and cloud-init both undo as they write a file.
//
// A laptop and the first control-plane node have to render the same bytes, whichever Go built their programs. So the
// compressor is a module whose version go.mod fixes, and not the standard library's. It has no assembly, and at this
// level its floating-point steps are exact or explicitly rounded, so the processor does not matter either.

const (
	// compressFrom is the size of all files from which a config is compressed. Smaller ones fit every way of
	// delivery but a cloud's user data, for which there are pointers.
	compressFrom = 256 << 10
	// smallestCompressed is the size below which a file gains too little.
	smallestCompressed = 512
	// maxDecompressed is the most that the compressed files of one config may expand to.
	maxDecompressed  = 256 << 20
	compressionLevel = 7
)

// storedFile is a file's contents as a node config holds them, before base64.
type storedFile struct {
	data       []byte
	compressed bool
}

// storedFiles returns by path how a config holds these files.
func storedFiles(files []File) map[string]storedFile {
	stored := make(map[string]storedFile, len(files))
	size := 0
	for _, f := range files {
		stored[f.Path] = storedFile{data: f.Data}
		size += len(f.Data)
	}
	if size < compressFrom || size > maxDecompressed {
		return stored
	}
	results, _ := parallel.Map(files, func(f File) (storedFile, error) { return compressIfSmaller(f), nil })
	for i, f := range files {
		stored[f.Path] = results[i]
	}
	return stored
}

// StoredSizes returns by path how many bytes each file and unit has in the config that the OS reads, before base64.
func (o OS) StoredSizes(m *Machine) map[string]int {
	sizes := map[string]int{}
	for _, f := range m.AllFiles() {
		sizes[f.Path] = len(f.Data)
	}
	files := m.ignitionFiles()
	if o.CloudInit {
		files = m.AllFiles()
	}
	for name, stored := range storedFiles(files) {
		sizes[name] = len(stored.data)
	}
	return sizes
}

// compressors are kept for the next file, since each has a megabyte of tables.
var compressors = sync.Pool{New: func() any {
	compressor, _ := gzip.NewWriterLevel(nil, compressionLevel) // only a wrong level fails
	return compressor
}}

// lately has the files that were last compressed, by their digests, since many machines share a large one.
var lately = lru.New(256)

func compressIfSmaller(f File) storedFile {
	// The first-boot part is read before the rest of a config is decoded.
	if len(f.Data) < smallestCompressed || f.IsLink() || f.Path == paths.FirstBoot {
		return storedFile{data: f.Data}
	}
	digest := sha256.Sum256(f.Data)
	if stored, found := lately.Get(digest); found {
		return stored.(storedFile)
	}
	stored := storedFile{data: f.Data}
	if packed := compress(f.Data); len(packed) < len(f.Data) {
		stored = storedFile{data: packed, compressed: true}
	}
	lately.Add(digest, stored)
	return stored
}

func compress(data []byte) []byte {
	var compressed bytes.Buffer
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&compressed)
	_, _ = compressor.Write(data) // a buffer takes everything
	_ = compressor.Close()
	return compressed.Bytes()
}

// ErrTooLarge is what Gunzip returns for data that expands beyond its limit.
var ErrTooLarge = errors.New("this unpacks to too many bytes")

// Gunzip returns at most limit bytes.
func Gunzip(compressed []byte, limit int) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, fmt.Errorf("this is not gzip: %w", err)
	}
	data, err := io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	if err != nil {
		return nil, fmt.Errorf("this is not gzip: %w", err)
	}
	if len(data) > limit {
		return nil, ErrTooLarge
	}
	return data, nil
}

// decompressor reads the files of one config, which share one limit.
type decompressor struct{ limit, used int }

func (d *decompressor) contents(name string, stored storedFile) ([]byte, error) {
	if !stored.compressed {
		return stored.data, nil
	}
	data, err := Gunzip(stored.data, d.limit-d.used)
	if errors.Is(err, ErrTooLarge) {
		return nil, fmt.Errorf("with %s, the config's files unpack to more than %d MiB", name, d.limit>>20)
	}
	if err != nil {
		return nil, fmt.Errorf("the contents of %s: %w", name, err)
	}
	d.used += len(data)
	return data, nil
}
