package platform

import (
	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Metal is any machine that the user provisions from machines/.
type Metal struct {
	MaxUserData Size `json:"maxUserData,omitzero" doc:"The largest config that your hypervisor can hand to a machine, such as 1Mi on Proxmox"`
}

func (m *Metal) Traits() Traits {
	return Traits{Name: "metal", Overlays: []string{"platform/metal"}, MaxUserData: int(m.MaxUserData)}
}

func (*Metal) Check(diag.Report, Cluster) {}
func (*Metal) CheckMachine(Machine)       {}
