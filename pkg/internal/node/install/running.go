package install

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/version"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// What follows is for a host that is a node of the cluster already.

// Parts are what can be installed alone, each with its static pods.
var Parts = map[string][]string{"etcd": {staticpod.Etcd}, "control-plane": staticpod.Plane}

// installPart replaces static pods, which the kubelet then restarts by itself.
func (h Host) installPart(m *machine.Machine, part string) (int, error) {
	var files []machine.File
	for _, pod := range Parts[part] {
		file := find(m, path.Join(paths.StaticPods, staticpod.FileName(pod)))
		if file == nil || !h.exists(file.Path) {
			return 0, diag.Errorf("this node has no static pod %s to replace; --only %s is for one that has", pod, part)
		}
		files = append(files, *file)
	}
	files = slices.DeleteFunc(files, h.has)
	return len(files), h.write(nil, files)
}

// keepLeaves leaves the node a certificate of its own renewing, if that says the same and is no older or has long to live.
func (h Host) keepLeaves(m *machine.Machine) {
	for i, f := range m.Files {
		stem, isCert := strings.CutSuffix(f.Path, ".crt")
		key := find(m, stem+".key")
		if !isCert || key == nil || !strings.HasPrefix(stem, paths.Keys+"/") {
			continue
		}
		certText, _ := h.read(f.Path) // what cannot be read is replaced
		keyText, _ := h.read(key.Path)
		if pki.Supersedes(certText, keyText, f.Data, time.Now()) {
			m.Files[i].Data, key.Data = certText, keyText
		}
	}
}

const etcdMount = machine.UnitDir + "/var-lib-etcd.mount"

// checkChange refuses a file that is stale, or that the node's data would not survive.
func (h Host) checkChange(node record.Identity, m *machine.Machine) error {
	text, _ := h.read(paths.IdentityFile) // a fresh host has none
	was, _ := record.ParseIdentity(text)
	if was.Kubernetes == "" {
		return nil
	}
	var diagnostics diag.Diagnostics
	refuse := func(broken bool, permit change.Permit, format string, args ...any) {
		if broken && !h.Allow.Has(permit) {
			diagnostics = append(diagnostics, diag.Position{}.Errorf("%s; to go on regardless, add --allow %s", fmt.Sprintf(format, args...), permit)...)
		}
	}
	step, etcdPod := record.Minor(node.Kubernetes)-record.Minor(was.Kubernetes), path.Join(paths.StaticPods, staticpod.FileName(staticpod.Etcd))
	runs, _ := h.read(etcdPod)
	from, to := etcdTag(runs), etcdTag(m.File(etcdPod))
	refuse(step < 0, change.Downgrade, "this node is at %s, and the file is for %s", was.Kubernetes, node.Kubernetes)
	refuse(step >= 0 && to != "" && record.Minor(to) < record.Minor(from), change.Downgrade, "this member runs etcd %s, and the file has %s", from, to)
	refuse(step > 1 && (node.Etcd || node.Hosting != ""), change.SkipMinor, "this node is at %s, and moves one minor at a time", was.Kubernetes)

	mount, _ := h.read(etcdMount)
	var wanted []byte
	for _, f := range m.AllFiles() {
		if f.Path == etcdMount {
			wanted = f.Data
		}
	}
	refuse(h.Only == "" && h.exists(paths.EtcdData+"/member") && !slices.Equal(device.Find(mount), device.Find(wanted)), change.EtcdDisk,
		"the file has another disk for etcd, and nothing moves this member's data there")
	return diagnostics.Err()
}

var (
	device    = regexp.MustCompile(`(?m)^What=.*`)
	etcdImage = regexp.MustCompile(`(?m)image: \S*etcd:v?(\d+\.\d+\S*)`)
)

func etcdTag(pod []byte) string {
	if match := etcdImage.FindSubmatch(pod); match != nil {
		return string(match[1])
	}
	return ""
}

// checkSkew keeps a kubelet from running ahead of the API server that it talks to.
func (h Host) checkSkew(ctx context.Context, node record.Identity, ca []byte) error {
	text, _ := h.read(paths.IdentityFile) // a fresh host has none, and no cluster to ask either
	was, _ := record.ParseIdentity(text)
	if node.API == "" || was.Kubernetes == "" || record.Minor(node.Kubernetes) <= record.Minor(was.Kubernetes) || h.Allow.Has(change.Skew) {
		return nil
	}
	const waiver = "; to go on regardless, add --allow " + change.Skew
	api, err := kube.FromPEM(ca, nil, nil).Connect(node.API)
	if err != nil {
		return err
	}
	server, err := kube.Get[version.Info](ctx, api, "/version")
	switch {
	case err != nil:
		return fmt.Errorf("a newer kubelet needs a newer API server, and that does not say its version: %w%s", err, waiver)
	case record.Minor(server.GitVersion) < record.Minor(node.Kubernetes):
		return diag.Errorf("the API server is at %s, and a kubelet of %s may not run ahead of it; upgrade etcd with --only etcd, and then run `render apply`%s",
			server.GitVersion, node.Kubernetes, waiver)
	}
	return nil
}
