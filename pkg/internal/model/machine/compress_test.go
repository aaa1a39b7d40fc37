package machine

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	ignition "github.com/coreos/ignition/v2/config/v3_4"
	"github.com/google/go-cmp/cmp"
	"github.com/vincent-petithory/dataurl"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// largeMachine has text of several blocks, text of one, noise, and a file that is too small to compress.
func largeMachine() *Machine {
	random := rand.NewPCG(1, 2)
	text := func(size int) []byte {
		var data []byte
		for len(data) < size {
			n := random.Uint64()
			data = fmt.Appendf(data, "%sfield%d: %x\n", strings.Repeat(" ", int(n%7)), n%90, n%5000)
		}
		return data
	}
	noise := make([]byte, 2000)
	for i := range noise {
		noise[i] = byte(random.Uint64())
	}
	return &Machine{Files: []File{
		{Path: "/etc/large", Mode: 0o600, Data: text(compressFrom)},
		{Path: "/etc/medium", Mode: 0o644, Data: text(5000)},
		{Path: "/etc/noise", Mode: 0o644, Data: noise},
		{Path: "/etc/small", Mode: 0o644, Data: bytes.Repeat([]byte("a"), smallestCompressed-1)},
	}}
}

// If a new version of the compressor fails this, then it changes the bytes of every large config. No machine changes
// by that, but it belongs in a release of its own version.
func TestCompressedBytesAreTheSameEverywhere(t *testing.T) {
	const want = "432b23aaf72787cb3e7e75903378f71a3fe72a547ae636c259624c845a8bfb36"
	m := largeMachine()
	for range 2 { // the second time, the compressors have been used before
		sum := sha256.New()
		stored := storedFiles(m.Files)
		for _, f := range m.Files {
			sum.Write(stored[f.Path].data)
		}
		if got := fmt.Sprintf("%x", sum.Sum(nil)); got != want {
			t.Errorf("the digest is %s, want %s", got, want)
		}
	}
}

// Each form is read here with the standard library's gzip, as well as with this package's own decoders.
func TestALargeConfigHoldsItsFilesCompressed(t *testing.T) {
	m := largeMachine()
	check := func(name string, stored []byte, compressed bool) {
		t.Helper()
		if want := name == "/etc/large" || name == "/etc/medium"; compressed != want {
			t.Errorf("%s is compressed: %t", name, compressed)
		}
		if compressed {
			stored = must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(stored)))))
		}
		if !bytes.Equal(stored, m.File(name)) {
			t.Errorf("%s has other contents", name)
		}
	}
	ign := must(m.Ignition())
	config, _, err := ignition.Parse(ign)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range config.Storage.Files {
		check(f.Path, must(dataurl.DecodeString(*f.Contents.Source)).Data, ptr.Deref(f.Contents.Compression, "") == "gzip")
	}
	cloud := must(m.CloudInit())
	var parsed cloudConfig
	if err := yaml.Unmarshal(cloud, &parsed); err != nil {
		t.Fatal(err)
	}
	for _, f := range parsed.Files {
		check(f.Path, f.Content, f.Encoding == "gz+b64")
	}
	for _, text := range [][]byte{ign, cloud} {
		if diff := cmp.Diff(m, must(Decode(text)), cmp.Comparer(bytes.Equal)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestASmallConfigIsNotCompressed(t *testing.T) {
	files := []File{{Path: "/etc/a", Data: make([]byte, compressFrom-1)}}
	if storedFiles(files)["/etc/a"].compressed {
		t.Error("it is compressed")
	}
}

func TestAConfigOfAnotherCompressorIsReadAndADamagedOneIsNot(t *testing.T) {
	m := largeMachine()
	own := storedFiles(m.Files)["/etc/medium"].data
	var other bytes.Buffer
	compressor := must(gzip.NewWriterLevel(&other, gzip.HuffmanOnly))
	must(compressor.Write(m.File("/etc/medium")))
	if err := compressor.Close(); err != nil {
		t.Fatal(err)
	}
	for _, text := range [][]byte{must(m.Ignition()), must(m.CloudInit())} {
		decodeWith := func(stored []byte) (*Machine, error) {
			encode := base64.StdEncoding.EncodeToString
			if !bytes.Contains(text, []byte(encode(own))) {
				t.Fatal("the config lacks the compressed file")
			}
			return DecodeRendered(bytes.Replace(text, []byte(encode(own)), []byte(encode(stored)), 1))
		}
		if got := must(decodeWith(other.Bytes())); !bytes.Equal(got.File("/etc/medium"), m.File("/etc/medium")) {
			t.Error("the file has other contents")
		}
		if _, err := decodeWith(own[:len(own)-1]); err == nil || !strings.Contains(err.Error(), "/etc/medium") {
			t.Errorf("a file that is cut short gives %v", err)
		}
	}
}

func TestTheFilesOfAConfigShareOneLimit(t *testing.T) {
	const size = 1 << 19
	stored := compressIfSmaller(File{Data: make([]byte, size)})
	decompress := decompressor{limit: 2 * size}
	must(decompress.contents("/a", stored))
	must(decompress.contents("/b", stored))
	_, err := decompress.contents("/c", stored)
	if want := "with /c, the config's files unpack to more than 1 MiB"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
