package boot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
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
	return problem("the pod "+p.apiServerPod()+" is not ready", probe.Error())
}

func (p *Plane) staticPodProblem(pod, state string) error {
	if line := p.lastLogLine(pod); line != "" {
		return problem("the pod "+pod+" "+state, "its log ends: "+line)
	}
	return problem("the pod "+pod+" has not started", "if this lasts, `journalctl -u kubelet-download -u kubelet` says why")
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
	fields := strings.SplitN(kube.LastLine(string(tail)), " ", 4) // time, stream, tag, text
	return fields[len(fields)-1]
}

func problem(summary, detail string) error { return progress.Problem{Summary: summary, Detail: detail} }
