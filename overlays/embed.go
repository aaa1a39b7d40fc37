// Package overlays holds the built-in kustomize Components. It exists only so that
// the renderer can embed them, and is not an API.
package overlays

import "embed"

// FS holds platform/<name> and feature/<name>. They use JSON patches, because a
// merge patch has kustomize load its whole OpenAPI schema.
//
//go:embed platform feature
var FS embed.FS
