package durable

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback sends a file on its way to the disk without waiting.
// It is only a hint: the sync that follows reports any error.
func startWriteback(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}

// worksInBulk is true where syncFileSystem and link work.
const worksInBulk = true

// syncFileSystem does for every file and directory of dir's file system what File.Sync does for one.
func syncFileSystem(dir *os.File) error { return unix.Syncfs(int(dir.Fd())) }

// link gives a staged file another name. os.Root would open each directory of both paths, which takes as long as
// writing the file. These are the private directories that this run has made, so they hold no link to follow.
func link(staging *os.File, from, to string) error {
	return unix.Linkat(int(staging.Fd()), from, int(staging.Fd()), to, 0)
}
