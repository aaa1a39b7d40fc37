package controlplane

import (
	"context"
	"errors"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// RestartKubelet restarts the kubelet if it is running, and does not wait for it.
func (m Machine) RestartKubelet(ctx context.Context) error {
	return m.Systemctl(ctx, "try-restart", "--no-block", "kubelet.service")
}

// RestartProgram ends each process of a control-plane program or of etcd, be it in a bootstrap pod or not.
// The kubelet then starts its container again.
func (m Machine) RestartProgram(program string) error {
	var failures error
	for _, pid := range m.processesOf(program) {
		if err := m.Terminate(pid); !errors.Is(err, syscall.ESRCH) { // or else it has ended by itself
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// processesOf counts a process only if it uses this node's keys for the program, since a workload may run an etcd
// or an API server too.
func (m Machine) processesOf(program string, withFlags ...cmdline.Flag) []int {
	keys := kubeconfigOf(pki.Holder(program))
	if program == staticpod.APIServer || program == staticpod.Etcd {
		keys = path.Join(paths.Keys, program, pki.EtcdCA.Cert())
	}
	matches := func(commandLine string) bool {
		command, args, _ := strings.Cut(commandLine, "\x00")
		isMissing := func(flag cmdline.Flag) bool { return !strings.Contains(args, string(flag)+"\x00") }
		isProgram := path.Base(command) == program && strings.Contains(args, "="+keys+"\x00")
		return isProgram && !slices.ContainsFunc(withFlags, isMissing)
	}
	return m.processes("cmdline", matches)
}

// divertAPIServer has the kernel pass over the API server that listens on exactly this address, so that new
// connections go to the one on the wildcard while the old ones finish. Without it, a connection that is
// accepted in the instant before that server stops is dropped.
func (m Machine) divertAPIServer(address netip.AddrPort) error {
	var failures error
	for _, pid := range m.processes("comm", func(name string) bool { return name == staticpod.APIServer+"\n" }) {
		failures = errors.Join(failures, m.Divert(pid, address))
	}
	return failures
}

// processes returns those for which one file under /proc/PID matches.
func (m Machine) processes(file string, matches func(text string) bool) []int {
	var pids []int
	for _, name := range m.glob("/proc/[0-9]*/" + file) {
		text, _ := m.ReadFile(name) // empty if the process has ended
		pid, err := strconv.Atoi(path.Base(path.Dir(name)))
		if err == nil && matches(string(text)) {
			pids = append(pids, pid)
		}
	}
	return pids
}
