package overlay

import (
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// globals guards kustomize's OpenAPI schema and its limit on copies, which are global to the process.
// Builds that only read them run side by side, and one that sets either runs alone.
var globals struct {
	sync.RWMutex
	hasBuiltinSchema bool
}

// lockGlobals sets them as the plan needs them, until unlock is called.
func (p *plan) lockGlobals() (unlock func()) {
	if !p.customSchema && p.usage.copyPatches == 0 {
		shareGlobals(p.hasMergePatch)
		return globals.RUnlock
	}
	globals.Lock()
	jsonpatch.AccumulatedCopySizeLimit = p.usage.copyLimit()
	if !p.customSchema {
		if p.hasMergePatch {
			loadBuiltinSchema()
		}
		return globals.Unlock
	}
	resetSchema()
	return func() {
		resetSchema()
		globals.Unlock()
	}
}

// shareGlobals takes the read lock. Left to itself, kustomize would load its schema at the first merge patch,
// and so write to maps that other builds are reading.
func shareGlobals(needsSchema bool) {
	globals.RLock()
	for needsSchema && !globals.hasBuiltinSchema {
		globals.RUnlock()
		globals.Lock()
		loadBuiltinSchema()
		globals.Unlock()
		globals.RLock()
	}
}

func loadBuiltinSchema() {
	openapi.Schema()
	globals.hasBuiltinSchema = true
}

func resetSchema() {
	openapi.ResetOpenAPI()
	globals.hasBuiltinSchema = false
}
