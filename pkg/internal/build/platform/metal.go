package platform

import (
	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Metal is any machine that the user provisions from machines/. It has no keys, and so nothing to check.
type Metal struct{}

func (*Metal) Traits() Traits             { return Traits{Name: "metal", Overlays: []string{"platform/metal"}} }
func (*Metal) Check(diag.Report, Cluster) {}
func (*Metal) CheckMachine(Machine)       {}
