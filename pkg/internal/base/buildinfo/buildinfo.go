// Package buildinfo says which build of the renderer this is.
package buildinfo

// Version is this program's own. A build may stamp another at link time.
var Version = "0.1.0"
