package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/outdir"
)

// output is all that is served from one render.
type tree struct {
	configs     map[string]answer
	etcd        []string
	key         string
	generations map[string]uint
	cert        tls.Certificate
}

// outputs follows the renders in a directory.
type trees struct {
	dir string
	log func(format string, args ...any)

	mutex    sync.Mutex
	last     *tree       // the last that loaded, whose certificate outlasts it
	lastSums os.FileInfo // of its SHA256SUMS
	failure  error
	failedAt time.Time
}

const retryAfter = 500 * time.Millisecond

// current returns the output that is on disk now, or nil if none is whole. Each render
// that changes anything puts a new SHA256SUMS in place, so one stat tells.
func (t *trees) current() *tree {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	sums, err := os.Stat(filepath.Join(t.dir, asset.Checksums))
	switch {
	case err != nil && !errors.Is(err, os.ErrPermission):
		t.fail(fmt.Errorf("%s has no whole output; waiting for a render", t.dir))
		return nil
	case err == nil && t.last != nil && os.SameFile(sums, t.lastSums) && sums.ModTime().Equal(t.lastSums.ModTime()):
		return t.last
	case time.Since(t.failedAt) < retryAfter:
		return nil
	}
	loaded, err := load(t.dir)
	if err != nil {
		t.fail(err)
		t.failedAt = time.Now()
		return nil
	}
	t.log("serving %d node configs from %s", len(loaded.configs), t.dir)
	t.last, t.lastSums, t.failure = loaded, sums, nil
	return loaded
}

func (t *trees) fail(err error) {
	if t.failure == nil || t.failure.Error() != err.Error() {
		t.log("not serving: %v", err)
	}
	t.failure = err
}

// certificate returns that of the newest output that was whole, or nil.
func (t *trees) certificate() *tls.Certificate {
	t.current()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.last == nil {
		return nil
	}
	return &t.last.cert
}

// load does not wait for a render's lock: a machine is better told to try again.
func load(dir string) (*tree, error) {
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	files, err := outdir.Read(ctx, dir, func(string) { giveUp() }, asset.Machines, asset.Delivery)
	if errors.Is(err, context.Canceled) {
		return nil, errors.New("a render is under way")
	} else if err != nil {
		return nil, err
	}
	t := &tree{
		configs: map[string]answer{},
		etcd:    strings.Fields(string(files[asset.EtcdMembers].Data)),
		key:     strings.TrimSpace(string(files[asset.DeliveryKey].Data)),
	}
	if t.key == "" {
		return nil, diag.Position{File: dir}.Errorf("this output has nothing to serve with; set delivery.url in the config, and render again")
	}
	t.generations = map[string]uint{}
	for line := range strings.Lines(string(files[asset.Generations].Data)) {
		var name string
		var generation uint
		if _, err := fmt.Sscan(line, &name, &generation); err != nil {
			return nil, fmt.Errorf("reading %s: %w", asset.Generations, err)
		}
		t.generations[name] = generation
	}
	types := map[string]string{".ign": ignitionType + ";version=3.4.0", ".yaml": cloudConfigType}
	for name, file := range files {
		if extension := path.Ext(name); path.Dir(name) == asset.Machines {
			t.configs[strings.TrimSuffix(path.Base(name), extension)] = answer{http.StatusOK, types[extension], file.Data}
		}
	}
	t.cert, err = tls.X509KeyPair(files[asset.ServerCert].Data, files[asset.ServerKey].Data)
	return t, err
}
