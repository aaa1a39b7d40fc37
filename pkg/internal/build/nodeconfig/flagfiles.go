package nodeconfig

import (
	"path"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// mayHaveUserFlags reports whether the user may have given the control plane a flag.
func mayHaveUserFlags(in Inputs) bool {
	hasExtraArgs := func(p cluster.Program) bool { return len(p.ExtraArgs) > 0 }
	return in.PodsArePatched || slices.ContainsFunc(in.Cluster.Programs, hasExtraArgs)
}

// runningProgram is a program of the control plane on one machine.
type runningProgram struct {
	cluster.Program
	podView
	in    Inputs
	flags cmdline.Line
	node  cluster.Machine
	model *machine.Machine
}

func programsOn(in Inputs, m cluster.Machine, model *machine.Machine) []runningProgram {
	var running []runningProgram
	for _, program := range in.Cluster.Programs {
		runsHere := m.ControlPlane
		if program.Name == staticpod.Etcd {
			runsHere = m.Etcd
		}
		if pod, built := in.Pods[program.Name]; built && runsHere {
			main := staticpod.Main(program.Name, &pod.Spec)
			flags := cmdline.Parse(staticpod.CommandLine(main))
			running = append(running, runningProgram{program, podView{pod.Spec, main}, in, flags, m, model})
		}
	}
	return running
}

// sourceOf returns where the config has one of the flags. Any other flag that can be wrong is from an overlay.
func (p runningProgram) sourceOf(flags ...cmdline.Flag) diag.Report {
	at, found := p.SourceOf(flags...)
	if cfg := p.in.Cluster.Config; !found && len(cfg.Overlays) > 0 {
		return cfg.Source.At("overlays")
	}
	return at
}

func (p runningProgram) keyDir() string { return path.Join(paths.Keys, p.Name) }

// usersFile returns the entry of files that has a path on the host, or nil.
func (p runningProgram) usersFile(onHost string) *config.File {
	files := p.node.Settings.Files
	if i := slices.IndexFunc(files, func(f config.File) bool { return f.Path == onHost }); i >= 0 {
		return &files[i]
	}
	return nil
}

// lacks reports whether a path on the host is one that only the node config would write, and does not.
func (p runningProgram) lacks(onHost string) bool {
	return strings.HasPrefix(onHost, paths.Keys+"/") && indexOfFile(p.model, onHost) < 0
}

// checkFlagFiles finds a flag of the control plane that names a file which its pod could not read or write.
func checkFlagFiles(in Inputs, m cluster.Machine, model *machine.Machine) {
	for _, p := range programsOn(in, m, model) {
		for _, flag := range p.flags {
			if flag.Value() == "" || flag.HasVariable() {
				continue
			}
			for _, name := range p.filesWritten(flag) {
				p.checkWritten(flag, name)
			}
			for _, name := range p.filesRead(flag) {
				p.checkRead(flag, p.absolute(name))
			}
		}
	}
}

func (p runningProgram) checkRead(flag cmdline.Flag, name string) {
	onHost, mounted := p.onHost(name)
	switch file := p.usersFile(name); {
	case !mounted && file != nil:
		file.Source.At("path").Errorf("--%s of %s names this file, but its pod does not mount it; "+
			"put it in %s/, or mount it with an overlay", flag.Name(), p.Name, p.keyDir())
	case !mounted && !comesWithContainer(name):
		p.sourceOf(flag).Errorf("--%s names %s, which the pod of %s does not mount; put the file in %s/ with files",
			flag.Name(), name, p.Name, p.keyDir())
	case p.lacks(onHost):
		p.sourceOf(flag).Warnf("--%s names %s, which is not among the files of %s; "+
			"%s does not start until something else has written it", flag.Name(), onHost, p.node.Name, p.Name)
	}
}

// otherFileFlags name a file, though their own names do not end as most do.
var otherFileFlags = []string{
	"allow-metric-labels-manifest",
	"kubelet-certificate-authority", "kubelet-client-certificate", "kubelet-client-key",
}

// filesRead goes by how the programs name their flags, and by whether the user has a file at that path.
func (p runningProgram) filesRead(flag cmdline.Flag) []string {
	name := flag.Name()
	isNamedForFile := strings.HasSuffix(name, "file") || strings.HasSuffix(name, "config") && name != "runtime-config"
	switch {
	case name == "tls-sni-cert-key":
		pair, _, _ := strings.Cut(strings.TrimSpace(flag.Value()), ":")
		return strings.Split(strings.ReplaceAll(pair, " ", ""), ",")
	case isNamedForFile, slices.Contains(otherFileFlags, name), p.usersFile(flag.Value()) != nil:
		return []string{flag.Value()}
	}
	return nil
}

// filesWritten returns the files and directories that a flag has the program create.
func (p runningProgram) filesWritten(flag cmdline.Flag) []string {
	if flag != p.flags.Last(flag.Name()) {
		return nil
	}
	switch flag.Name() {
	case "audit-log-path":
		if flag.Value() != "-" {
			return []string{flag.Value()}
		}
	case "cert-dir": // for a self-signed certificate
		cert, _ := p.onHost(p.absolute(path.Join(flag.Value(), p.Name+".crt")))
		if p.flags.Value("tls-cert-file") == "" && indexOfFile(p.model, cert) < 0 {
			return []string{flag.Value()}
		}
	case "wal-dir":
		return []string{flag.Value()}
	case "log-outputs":
		return slices.DeleteFunc(flag.Items(), func(output string) bool {
			isStream := slices.Contains([]string{"", "default", "stderr", "stdout", "systemd/journal"}, output)
			return isStream || strings.Contains(output, "://")
		})
	}
	return nil
}

func (p runningProgram) checkWritten(flag cmdline.Flag, written string) {
	name := p.absolute(written)
	isLog := flag.Name() == "audit-log-path"
	advice := "mount a directory there with an overlay, or remove the flag"
	if isLog {
		advice = "with controlPlane.apiServer.audit it can write in /var/log/kubernetes/audit/, " +
			"and - is its standard output; for another place, mount a directory with an overlay"
	}
	switch {
	case !p.canWrite(name):
		p.sourceOf(flag).Errorf("--%s names %s, where the pod of %s cannot write; %s",
			flag.Name(), name, p.Name, advice)
	case isLog && (p.isMountedDir(name) || strings.HasSuffix(written, "/")):
		p.sourceOf(flag).Errorf("--%s names the directory %s; name a file in it, such as audit.log", flag.Name(), name)
	}
}
