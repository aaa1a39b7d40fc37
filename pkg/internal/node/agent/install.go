package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/node/install"
)

func (s *session) installer() install.Installer {
	installer := s.Installer
	installer.Only = s.Only
	installer.Allow = s.Allow
	installer.RotationChecked = true
	installer.Log = s.log
	installer.Source = s.Config
	return installer
}

// config returns the request's without its accounts, which are another task's.
func (s *session) config() (*machine.Machine, error) {
	m, err := machine.Decode(s.Config)
	if err != nil {
		return nil, err
	}
	m.Users = nil
	return m, nil
}

func (s *session) preview(ctx context.Context) (agentapi.Restarts, error) {
	m, err := s.config()
	if err != nil {
		return agentapi.Restarts{}, err
	}
	installer := s.installer()
	installer.Log = func(string, ...any) {} // the install says the same
	preview, err := installer.Preview(ctx, m)
	return agentapi.Restarts{Units: preview.Units, Pods: preview.Pods, Reboot: len(preview.Reboot) > 0}, err
}

// install loads the image first, so that the guard is never stopped with nothing to take its place. A host that gets
// its runtime from the config can load it only afterwards.
func (s *session) install(ctx context.Context) error {
	if _, err := s.preview(ctx); err != nil { // a host that refuses the config is left as it is
		return err
	}
	m, err := s.config()
	if err != nil {
		return err
	}
	renderer := machine.RendererOf(m.Contents)
	needsImage := renderer.Image != "" && s.Only == ""
	loadsFirst := needsImage && s.hasRunner(ctx, renderer)
	if loadsFirst {
		if err := s.loadImage(ctx, renderer); err != nil {
			return err
		}
	}
	if err := s.leaveMark(); err != nil {
		return err
	}
	if err := s.write(ctx, m); err != nil {
		return err
	}
	if needsImage && !loadsFirst {
		if err := s.loadImageOnceInstalled(ctx, renderer); err != nil {
			return err
		}
	}
	if s.Bootstrap == "" {
		return nil
	}
	return s.Installer.Host.Systemctl(ctx, "restart", "--no-block", s.Bootstrap)
}

func (s *session) write(ctx context.Context, m *machine.Machine) error {
	installer := s.installer()
	result, err := installer.Install(ctx, m)
	if err != nil {
		return err
	}
	if result.Pending {
		if err := installer.Activate(ctx); err != nil {
			return err
		}
	}
	for _, unit := range m.Units {
		if unit.Enabled == nil || !slices.Contains(s.Units, unit.Name) || s.Only != "" {
			continue
		}
		args := []string{"disable", "--", unit.Name}
		if *unit.Enabled {
			args = []string{"enable", "--now", "--no-block", "--", unit.Name}
		}
		if err := installer.Host.Systemctl(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) leaveMark() error {
	h := s.Installer.Host
	boot, err := h.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return err
	}
	uptime, err := h.ReadFile("/proc/uptime")
	if err != nil {
		return err
	}
	mark := s.Mark
	mark.Boot = strings.TrimSpace(string(boot))
	seconds, _, _ := strings.Cut(string(uptime), " ")
	mark.Uptime, err = time.ParseDuration(seconds + "s")
	if err != nil {
		return fmt.Errorf("reading /proc/uptime: %w", err)
	}
	text, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	if err := h.MkdirAll(paths.State, 0o700); err != nil {
		return err
	}
	return h.WriteFile(paths.DeployMark, append(text, '\n'), 0o600)
}

func (s *session) confirm(context.Context) error { return s.Installer.Host.Remove(paths.DeployMark) }

func (s *session) reboot(ctx context.Context) error {
	if err := s.leaveMark(); err != nil {
		return err
	}
	return s.Installer.Host.Systemctl(ctx, "reboot", "--no-block")
}
