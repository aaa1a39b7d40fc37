package agent

import (
	"context"
	"path"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/installed"
)

// retire stops and disables the units that make the host a node, and then its pods, which outlive the kubelet.
// The user's own units go on, and every file stays.
func (s *session) retire(ctx context.Context) error {
	h := s.Installer.Host
	files, err := installed.Files(h)
	if err != nil {
		return err
	}
	var units []string
	for _, name := range files {
		unit := path.Base(name)
		isOurs := unit == "kubelet.service" || unit == "bootkube.service" || strings.HasPrefix(unit, "render-")
		if isOurs && path.Dir(name) == machine.UnitDir && h.Exists(name) {
			units = append(units, unit)
		}
	}
	if len(units) > 0 {
		if err := h.Systemctl(ctx, append([]string{"disable", "--now", "--"}, units...)...); err != nil {
			return err
		}
	}
	// The kubelet has systemd keep every container below this slice.
	if err := h.Systemctl(ctx, "stop", "kubepods.slice"); err != nil {
		s.log("warning: its pods go on until it reboots: %v", err)
	}
	return h.Remove(paths.DeployMark)
}
