package durable

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/parallel"
)

// A review output of 5,000 nodes has 75,000 small files in 80,000 directories, and most of the files are the same on
// every node. So many are written on all cores, equal ones as hard links, and synced with their whole file system.

const (
	// bulkFrom is the number of files or directories above which that is done. It is not for a few, since such a sync
	// also waits for what other programs have written.
	bulkFrom = 1000
	// shareSize is how many files one goroutine writes, and so the most names that a file can get.
	shareSize = 1000
)

func (d *Dir) stageInBulk(staging *os.Root, paths []string, files asset.Set, dirMode fs.FileMode) error {
	stagingDir, err := staging.Open(".")
	if err != nil {
		return d.failed("opening", Staging, err)
	}
	defer func() { _ = stagingDir.Close() }()
	syncer := startSyncer(stagingDir)
	err = parallel.Each(slices.Collect(slices.Chunk(paths, shareSize)), func(share []string) error {
		w := linkingWriter{at: cursor{top: staging, createMode: dirMode}, top: stagingDir, written: map[string]string{}}
		defer w.at.close()
		defer syncer.request()
		for _, name := range share {
			if err := w.write(name, files[name]); err != nil {
				return d.failed("writing", name, err)
			}
		}
		return nil
	})
	if syncErr := syncer.wait(); err == nil && syncErr != nil {
		return d.failed("syncing", ".", syncErr)
	}
	return err
}

// syncer syncs a file system in the background, so that the disk works while more files are written.
type syncer struct {
	requests chan struct{}
	group    errgroup.Group
}

// startSyncer reports the failed writes since dir was opened.
func startSyncer(dir *os.File) *syncer {
	s := &syncer{requests: make(chan struct{}, 1)}
	s.group.Go(func() error {
		for range s.requests {
			if err := syncFileSystem(dir); err != nil {
				return err
			}
		}
		return nil
	})
	return s
}

// request makes sure that a sync starts after this call.
func (s *syncer) request() {
	select {
	case s.requests <- struct{}{}:
	default: // one is already waiting
	}
}

// wait returns once all requests are served.
func (s *syncer) wait() error {
	close(s.requests)
	return s.group.Wait()
}

// linkingWriter writes files that all have one mode, and syncs none.
type linkingWriter struct {
	at cursor
	// top is the cursor's.
	top *os.File
	// written has the path of a file by its contents.
	written map[string]string
}

func (w *linkingWriter) write(name string, contents asset.File) error {
	if _, _, err := w.at.parentOf(name); err != nil {
		return err
	}
	// Where the file system has no hard links, each file is written.
	if same, found := w.written[string(contents.Data)]; found && link(w.top, same, name) == nil {
		return nil
	}
	file, err := w.at.write(name, contents)
	if err != nil {
		return err
	}
	w.written[string(contents.Data)] = name
	return file.Close()
}

// syncEverything syncs the whole file system.
func (d *Dir) syncEverything() error {
	dir, err := d.Open(".")
	if err == nil {
		err = errors.Join(syncFileSystem(dir), dir.Close())
	}
	if err != nil {
		return d.failed("syncing", ".", err)
	}
	return nil
}
