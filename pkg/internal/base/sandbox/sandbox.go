// Package sandbox runs programs in Linux namespaces of their own, with no privilege on the host.
//
// A sandbox has only a loopback interface, so nothing in it can dial out or take a port of the host's. Its files are
// in memory. When its first process ends, the kernel ends all the others and frees those files, so that there is
// nothing to clean up, also after a kill.
package sandbox

// Root is the file system that one program sees, besides the host's shared libraries.
type Root struct {
	Files map[string][]byte
	// Dirs exist even if they are empty. Nothing can be written outside those that are Writable.
	Dirs, Writable []string
}
