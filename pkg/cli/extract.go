package cli

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/renderer/renderer/pkg/internal/base/buildinfo"
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/durable"
	"github.com/renderer/renderer/pkg/internal/base/image"
	"github.com/renderer/renderer/pkg/internal/build/config"
)

// extraction is what `render extract` was asked for.
type extraction struct {
	target, format, nodeBinary string
	tags                       []string
}

func extractCommand(streams Streams) *cobra.Command {
	e := extraction{format: "binary"}
	command := &cobra.Command{
		Use:   "extract --to FILE",
		Short: "Copy this program out of its image, or write that image as an archive",
		Example: `  # Write the image, for docker load or for downloads.renderer
  render extract --format image --to renderer.tar

  # The same on a Mac, which needs the Linux build
  render extract --format image --to renderer.tar --node-binary linux-amd64/render`,
		Args: cobra.NoArgs,
		RunE: action(func(context.Context) error {
			if e.format == "image" {
				return e.writeImage(streams)
			}
			return e.writeBinary()
		}),
	}
	flags := command.Flags()
	flags.Var(pathValue{&e.target, "file"}, "to", "the file to write")
	require(command, "to")
	choiceFlag(command, &e.format, "format", "what to write", "binary", "image")
	tagUsage := "a `name` for the image (default " + string(config.DefaultRendererImage()) + ")"
	listFlag(command, "tag", tagUsage, func(name string) error {
		e.tags = append(e.tags, name)
		_, err := image.Tag(name)
		return err
	})
	flags.Var(pathValue{&e.nodeBinary, "file"}, "node-binary",
		"the Linux build of render that goes into the image (default this program)")
	versionFlag(command)
	return command
}

func (e extraction) writeBinary() error {
	if len(e.tags) > 0 || e.nodeBinary != "" {
		return diag.Errorf("--tag and --node-binary are for an image; add --format image")
	}
	program, err := buildinfo.This().Executable()
	if err != nil {
		return err
	}
	return e.write(program, 0o755, "render")
}

func (e extraction) writeImage(streams Streams) error {
	program, err := e.imageProgram(streams)
	if err != nil {
		return err
	}
	spec := image.Spec{Program: program, Version: buildinfo.Version, Tags: e.tags}
	if len(spec.Tags) == 0 {
		spec.Tags = []string{string(config.DefaultRendererImage())}
	}
	var archive bytes.Buffer
	if err := image.Write(&archive, spec); err != nil {
		return err
	}
	return e.write(archive.Bytes(), 0o644, "renderer.tar")
}

// imageProgram returns the program that goes into the image, which has to run there with nothing beside it.
func (e extraction) imageProgram(streams Streams) ([]byte, error) {
	build := buildinfo.This()
	if e.nodeBinary == "" {
		program, err := build.Executable()
		if err != nil {
			return nil, err
		}
		if err := image.CheckStatic(program); err != nil {
			return nil, diag.Errorf("this render cannot go into an image: %v; %s", err, nodeBinaryAdvice())
		}
		return program, nil
	}
	at := diag.Position{File: e.nodeBinary}
	if info, err := os.Stat(e.nodeBinary); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, at.Errorf("there is no such file; %s", nodeBinaryAdvice())
	}
	program, err := os.ReadFile(e.nodeBinary)
	if err != nil {
		return nil, err
	}
	if err := image.CheckStatic(program); err != nil {
		return nil, at.Errorf("%v; %s", err, nodeBinaryAdvice())
	}
	if build.SourceID == "" {
		return program, nil // nothing would show that a binary for another platform is of this build
	}
	same, err := build.Matches(program)
	if err == nil && !same {
		streams.say("warning: %s is another build than this one; machines refuse the image unless it is version %s",
			e.nodeBinary, build.Version)
	}
	return program, err
}

func nodeBinaryAdvice() string {
	return "give --node-binary the file render from render-" + buildinfo.Version + "-linux-amd64.tar.gz, " +
		"or from -linux-arm64.tar.gz for such machines, or one built with CGO_ENABLED=0 GOOS=linux"
}

// write writes the target. example is a name for it, in case a directory was given.
func (e extraction) write(data []byte, mode fs.FileMode, example string) error {
	if info, err := os.Stat(e.target); err == nil && !info.Mode().IsRegular() {
		return diag.Position{File: e.target}.Errorf("--to names the new file, such as %s/%s", e.target, example)
	}
	return durable.WriteFile(e.target, data, mode)
}
