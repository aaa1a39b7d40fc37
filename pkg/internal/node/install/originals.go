package install

import (
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/host"
	"github.com/renderer/renderer/pkg/internal/node/installed"
)

// original is what the host has at a path that is about to become the config's.
type original struct {
	name string
	// entry is nil if it has nothing there. Any earlier copy goes then, or it would come back in place of nothing.
	entry *host.Entry
}

// planOriginal has the host's own entry copied when a path becomes the config's, also if the two are alike.
// earlierName is set if the host's config already has that file, under another name.
func (in Installer) planOriginal(p *plan, name, earlierName string, current, wanted *host.Entry) error {
	if p.held.has(name) || strings.HasPrefix(name, paths.Own+"/") {
		return nil
	}
	if earlierName != "" {
		own, err := installed.Original(in.Host, earlierName)
		p.originals = append(p.originals, original{name, own})
		return err
	}
	if current != nil && alike(current, wanted) && in.leftByFirstRelease(p.held, name, current) {
		return nil
	}
	p.originals = append(p.originals, original{name, current})
	return nil
}

// leftByFirstRelease reports whether an installation by 0.1.0, which kept no journal, wrote a file and was cut short
// before its inventory. Any copy that it made is the real original.
func (in Installer) leftByFirstRelease(held holdings, name string, current *host.Entry) bool {
	if !held.unrecorded || !in.Host.Exists(paths.ClusterCA) {
		return false
	}
	saved, _ := installed.Original(in.Host, name) // one that cannot be read is replaced
	return held.isFirst() || saved != nil && !alike(saved, current)
}

func (in Installer) saveOriginal(o original) error {
	if o.entry == nil {
		return installed.DropOriginal(in.Host, o.name)
	}
	in.Log("replacing %s; a copy is in %s", o.name, installed.Originals)
	return installed.SaveOriginal(in.Host, o.name, *o.entry)
}
