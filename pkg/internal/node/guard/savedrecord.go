package guard

import (
	"bytes"
	"sync"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// recordCache has the record that the renewer has saved. A large one is slow to parse, and several jobs ask for it.
type recordCache struct {
	mutex  sync.Mutex
	text   []byte
	parsed *record.Record
}

// savedRecord returns nil until the API has answered once, and the earlier record if the file cannot be read.
// No caller may change it.
func (g guard) savedRecord() *record.Record {
	cache := g.records
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	text, err := g.machine.ReadFile(paths.LastRecord)
	if err != nil || bytes.Equal(text, cache.text) {
		return cache.parsed
	}
	cache.text = text
	if rec, err := record.Parse(map[string]string{record.DataKey: string(text)}); err == nil {
		cache.parsed = &rec
	}
	return cache.parsed
}
