package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/image"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/platform"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// firstRender is what decides the advice after a cluster's first render.
type firstRender struct {
	out         string
	review      bool
	secrets     secrets.Location
	platform    platform.Traits
	hasPointers bool
	lacksSSHKey bool
	// inImage is true in the renderer's own image, which has neither ssh nor the user's paths.
	inImage bool
}

func (o renderOptions) firstRender(cfg *config.Config) firstRender {
	program, _ := os.Executable() // if that is unknown, the usual advice will do
	return firstRender{
		out:         o.out,
		review:      o.review,
		secrets:     secrets.Location{Path: o.secretsPath()},
		platform:    cfg.Platform.Chosen().Traits(),
		hasPointers: cfg.Delivery.URL != "",
		lacksSSHKey: len(cfg.SSHKeys) == 0,
		inImage:     program == image.Entrypoint,
	}
}

// nextSteps says how to get from the output to a running cluster.
func (f firstRender) nextSteps() string {
	steps := f.clusterSteps()
	if f.review {
		steps = f.reviewSteps()
	}
	lines := []string{"Next steps:"}
	for i, step := range steps {
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, strings.ReplaceAll(step, "\n", "\n     ")))
	}
	if f.inImage && !f.review {
		lines = append(lines, "These paths are the container's. Its image has no ssh, so deploy with the binary.")
	}
	return strings.Join(lines, "\n")
}

func (f firstRender) reviewSteps() []string {
	return []string{
		"Commit the directory " + f.out + " with the config.\nIt holds no secret, so no machine can boot from it.",
		"To create the cluster, render again without --review, and with another --out.",
	}
}

func (f firstRender) clusterSteps() []string {
	steps := []string{f.backupStep()}
	if f.lacksSSHKey {
		steps = append(steps, "Add your SSH key to the config's sshKeys, and render again.\n"+
			"Without it, you cannot log in to a machine that boots from this output.")
	}
	return append(steps,
		f.machinesStep(),
		"Bring up the cluster, over ssh:\n  render deploy --assets "+shellWord(f.out),
		"Use it:\n  kubectl --kubeconfig "+shellWord(filepath.Join(f.out, asset.Auth, "kubeconfig"))+" get nodes",
	)
}

func (f firstRender) backupStep() string {
	if f.secrets.IsEncrypted() {
		return "Commit " + f.secrets.Path + ", and back up a private key that opens it.\n" +
			"The cluster's keys cannot be made again."
	}
	return "Back up " + f.secrets.Path + " where only you can read it.\nThe cluster's keys cannot be made again."
}

func (f firstRender) machinesStep() string {
	guide := "docs/how-to/" + f.platform.Name + ".md"
	switch f.platform.Makes {
	case platform.EveryMachine:
		return "Create the machines from " + filepath.Join(f.out, asset.Pools) + ", as " + guide + " describes."
	case platform.PoolMachines:
		return "Create the network and the control-plane nodes, as " + guide + " describes."
	default:
		return f.bootStep() + "\nSkip this for a machine that already runs its OS and accepts your SSH key."
	}
}

func (f firstRender) bootStep() string {
	if f.hasPointers {
		return "Boot each machine with its file from " + filepath.Join(f.out, asset.Pointers) + ", or from " +
			asset.Machines + " if it has none there.\n" +
			"A pointer needs `render serve`, as docs/reference/delivery.md describes."
	}
	return "Boot each machine with its file from " + filepath.Join(f.out, asset.Machines) + "."
}

// shellWord quotes a path if a shell would not take it as it is.
func shellWord(path string) string {
	if regexp.MustCompile(`^[\w./+-]+$`).MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
