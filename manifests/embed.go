// Package manifests holds the templates and the release table. It exists only so
// that the renderer can embed them, and is not an API.
package manifests

import "embed"

// FS holds a directory of templates for each component, and releases.yaml.
//
//go:embed releases.yaml */*
var FS embed.FS
