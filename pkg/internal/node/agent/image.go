package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/image"
	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// hasRunner reports whether the host has Docker or podman. It starts Docker, which a bare host may not have done.
func (s *session) hasRunner(ctx context.Context, renderer machine.Renderer) bool {
	if _, err := s.Command(ctx, nil, renderer.Runner, "--version"); err != nil {
		return false
	}
	return renderer.Runner != "docker" || s.Installer.Host.Systemctl(ctx, "start", "docker.service") == nil
}

func (s *session) loadImageOnceInstalled(ctx context.Context, renderer machine.Renderer) error {
	err := s.log.Until(ctx, s.Installer.Host.Clock, renderer.Runner, func(ctx context.Context) error {
		if !s.hasRunner(ctx, renderer) {
			return errors.New("it is not installed, or does not start")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.loadImage(ctx, renderer)
}

// loadImage makes the renderer's image from this very program, unless the host has that of this build. So the image
// never crosses the network. One that the config names by its digest can only be pulled.
func (s *session) loadImage(ctx context.Context, renderer machine.Renderer) error {
	if strings.Contains(renderer.Image, "@") {
		return nil
	}
	build := s.Installer.Build
	id, err := build.ID()
	if err != nil {
		return err
	}
	printed, _ := s.Command(ctx, nil, renderer.Runner, // this fails if the host has no such image
		"run", "--rm", "--pull", "never", "--network", "none", "--read-only", renderer.Image, "version")
	hasVersion := bytes.HasPrefix(printed, []byte("render "+build.Version+"\n"))
	if hasVersion && bytes.Contains(printed, []byte("\nbuild "+id+"\n")) {
		return nil
	}

	s.log("loading the image %s", renderer.Image)
	program, err := build.Executable()
	if err != nil {
		return err
	}
	var archive bytes.Buffer
	spec := image.Spec{Program: program, Version: build.Version, Tags: []string{renderer.Image}}
	if err := image.Write(&archive, spec); err != nil {
		return err
	}
	if _, err := s.Command(ctx, &archive, renderer.Runner, "load"); err != nil {
		return fmt.Errorf("loading the image %s: %w", renderer.Image, err)
	}
	return nil
}
