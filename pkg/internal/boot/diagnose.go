package boot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/staticpod"
)

// probeEtcd returns nil if the node has no member, or a ready one.
func (p *Plane) probeEtcd(ctx context.Context) error {
	if !p.Node.Etcd {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://127.0.0.1:2381/readyz", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if Absent(err) {
		return p.staticPodProblem(staticpod.Etcd, "is not running")
	}
	if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
		return errors.New("the pod etcd has no quorum yet; most of its members must be up, and reach each other on port 2380")
	}
	return nil
}

// whyNoAPI turns a failed probe of the API into its likely cause.
func (p *Plane) whyNoAPI(ctx context.Context, probe error) error {
	if listener, err := net.Listen("tcp", netip.AddrPortFrom(p.Node.Addresses[0], 0).String()); err == nil {
		_ = listener.Close()
	} else if errors.Is(err, syscall.EADDRNOTAVAIL) {
		return fmt.Errorf("the config gives %s the address %s, which this host does not have", p.Node.Name, p.Node.Addresses[0])
	}
	if err := p.probeEtcd(ctx); err != nil {
		return err
	}
	if Absent(probe) {
		return p.staticPodProblem(p.apiServerPod(), "is not listening")
	}
	return problem{"the pod " + p.apiServerPod() + " is not ready", probe.Error()}
}

// problem is why a wait goes on. Its detail changes too often to be printed each time it does.
type problem struct{ summary, detail string }

func (p problem) Error() string { return p.summary + ": " + p.detail }

func (p *Plane) staticPodProblem(pod, state string) problem {
	if line := p.lastLogLine(pod); line != "" {
		return problem{"the pod " + pod + " " + state, "its log ends: " + line}
	}
	return problem{"the pod " + pod + " has not started", "if this lasts, `journalctl -u kubelet-download -u kubelet` says why"}
}

const logTail = 4096

// lastLogLine returns the last words of a static pod, from the kubelet's files: there may be no API to ask.
func (p *Plane) lastLogLine(pod string) string {
	logs, _ := filepath.Glob(fmt.Sprintf("/var/log/pods/kube-system_%s-%s_*/*/*.log", pod, p.Node.Name))
	var newest string
	var latest os.FileInfo
	for _, name := range logs {
		if info, err := os.Stat(name); err == nil && info.Size() > 0 && (latest == nil || info.ModTime().After(latest.ModTime())) {
			newest, latest = name, info
		}
	}
	file, err := os.Open(newest)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(latest.Size()-logTail, 0), logTail))
	fields := strings.SplitN(lastLine(string(tail)), " ", 4) // time, stream, tag, text
	return fields[len(fields)-1]
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// podProblem says what its status has to say about a pod that is not Ready.
func podProblem(pod *corev1.Pod) problem {
	p := problem{"the pod " + pod.Name + " is not Ready", strings.ToLower(string(pod.Status.Phase))}
	for _, c := range slices.Backward(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)) {
		switch ended, waiting := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated), c.State.Waiting; {
		case c.Ready:
		case ended != nil && ended.ExitCode != 0:
			p.summary = "the pod " + pod.Name + " has crashed"
			p.detail = fmt.Sprintf("%s ended with status %d: %s", c.Name, ended.ExitCode, lastLine(ended.Message))
		case waiting != nil && waiting.Message != "":
			p.summary, p.detail = "the pod "+pod.Name+" cannot start", waiting.Reason+": "+waiting.Message
		}
	}
	return p
}
