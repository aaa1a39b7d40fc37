package controlplane

import (
	"context"
	"errors"
	"net/netip"
	"path"
	"strconv"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// RestartKubelet restarts the kubelet if it is running, and does not wait for it.
func (m Machine) RestartKubelet(ctx context.Context) error {
	return m.Systemctl(ctx, "try-restart", "--no-block", "kubelet.service")
}

// RestartProgram ends each process of a controller-manager or scheduler that uses this node's kubeconfig
// for it, be it in a bootstrap pod or not. The kubelet then starts its container again.
func (m Machine) RestartProgram(holder pki.Holder) {
	flag := "\x00--kubeconfig=" + kubeconfigOf(holder) + "\x00"
	matches := func(commandLine string) bool {
		return strings.HasPrefix(commandLine, string(holder)) && strings.Contains(commandLine, flag)
	}
	for _, pid := range m.processes("cmdline", matches) {
		_ = m.Terminate(pid) // fails only if it has ended
	}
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
