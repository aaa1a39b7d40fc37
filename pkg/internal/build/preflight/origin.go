package preflight

import (
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

// origin is where a flag or a setting is written: at a line of an overlay if it has one, and otherwise in the config.
type origin struct {
	config  diag.Report
	overlay diag.Position
}

// suspect adds one that is written in the config.
func (s *subject) suspect(suspect trial.Suspect, at diag.Report) {
	s.Suspects = append(s.Suspects, suspect)
	s.origins = append(s.origins, origin{config: at})
}

// suspectOverlay adds a flag if an overlay has written it, and reports whether one has.
func (p *Preflight) suspectOverlay(s *subject, flag cmdline.Flag) bool {
	at := p.set.FlagOrigin(s.Name, flag.Name())
	if at.File == "" {
		return false
	}
	s.Suspects = append(s.Suspects, trial.Suspect{Arg: string(flag)})
	s.origins = append(s.origins, origin{overlay: at})
	return true
}

func (p *Preflight) errorAt(at origin, message string) {
	if at.overlay.File != "" {
		p.errors = append(p.errors, at.overlay.Errorf("%s", message)...)
		return
	}
	at.config.Errorf("%s", message)
}
