package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// Permits are what a user may allow, to go on past the checks in this file and that of a new endpoint.
var Permits = change.Permits{change.Skew, change.Downgrade, change.SkipMinor, change.EtcdDisk, change.APIEndpoint}

const (
	etcdMount  = machine.UnitDir + "/var-lib-etcd.mount"
	howToAllow = "to go on regardless, add --allow"
)

// checkChange refuses a config that is out of date, or that the node's data would not survive.
func (in Installer) checkChange(node record.Identity, m *machine.Machine) error {
	current := in.currentIdentity()
	if current.Kubernetes == "" {
		return nil
	}
	var diagnostics diag.Diagnostics
	refuse := func(permit change.Permit, format string, args ...any) {
		if !in.Allow.Has(permit) {
			reason := fmt.Sprintf(format, args...)
			diagnostics = append(diagnostics, diag.Position{}.Errorf("%s; %s %s", reason, howToAllow, permit)...)
		}
	}

	step := record.Minor(node.Kubernetes) - record.Minor(current.Kubernetes)
	pods := controlplane.Pods{Host: in.Host}
	currentPod, _ := pods.Read(controlplane.Running, staticpod.Etcd) // only a member has one
	currentEtcd := etcdVersion(currentPod)
	newEtcd := etcdVersion(m.File(controlplane.Running.File(staticpod.Etcd)))
	switch {
	case step < 0:
		refuse(change.Downgrade, "this node is at %s, and the file is for %s", current.Kubernetes, node.Kubernetes)
	case newEtcd != "" && record.Minor(newEtcd) < record.Minor(currentEtcd):
		refuse(change.Downgrade, "this member runs etcd %s, and the file has %s", currentEtcd, newEtcd)
	}
	isWorker := !node.Etcd && node.Hosting == ""
	if step > 1 && !isWorker {
		refuse(change.SkipMinor, "this node is at %s, and moves one minor at a time", current.Kubernetes)
	}
	if in.Only == "" && in.strandsEtcdData(m) {
		refuse(change.EtcdDisk, "the file has another disk for etcd, and nothing moves this member's data there")
	}
	return diagnostics.Err()
}

// etcdVersion returns the version in the tag of a pod's etcd image, or "" if that has none.
func etcdVersion(manifest []byte) string {
	var pod corev1.Pod
	if yaml.Unmarshal(manifest, &pod) != nil {
		return ""
	}
	for _, container := range pod.Spec.Containers {
		image, _, _ := strings.Cut(container.Image, "@")
		nameAndTag := image[strings.LastIndex(image, "/")+1:]
		_, tag, _ := strings.Cut(nameAndTag, "etcd:")
		if _, err := utilversion.ParseGeneric(tag); err == nil {
			return strings.TrimPrefix(tag, "v")
		}
	}
	return ""
}

// strandsEtcdData reports whether the host has a member's data, on another disk than the config mounts for it.
func (in Installer) strandsEtcdData(m *machine.Machine) bool {
	if !in.Host.Exists(paths.EtcdMember) {
		return false
	}
	current, _ := in.Host.ReadFile(etcdMount) // with none, the data is on the root disk
	var wanted []byte
	for _, f := range m.AllFiles() {
		if f.Path == etcdMount {
			wanted = f.Data
		}
	}
	return !slices.Equal(optionValues(string(current), "Mount", "What"), optionValues(string(wanted), "Mount", "What"))
}

// checkSkew keeps a kubelet from running ahead of the API server that it talks to.
func (in Installer) checkSkew(ctx context.Context, node record.Identity, ca []byte) error {
	if node.API == "" || in.Allow.Has(change.Skew) {
		return nil
	}
	current := in.currentIdentity()
	isUpgrade := current.Kubernetes != "" && record.Minor(node.Kubernetes) > record.Minor(current.Kubernetes)
	if !isUpgrade {
		return nil
	}
	server, err := in.ServerVersion(ctx, node.API, ca)
	if err != nil {
		return fmt.Errorf("a newer kubelet needs a newer API server, and that does not say its version: %w; %s %s",
			err, howToAllow, change.Skew)
	}
	if record.Minor(server) < record.Minor(node.Kubernetes) {
		return diag.Errorf("the API server is at %s, and a kubelet of %s may not run ahead of it; "+
			"upgrade etcd with --only etcd, and then run `render apply`; %s %s",
			server, node.Kubernetes, howToAllow, change.Skew)
	}
	return nil
}

// AskAPIServer returns the version of the API server at a URL, which anyone may ask for.
func AskAPIServer(ctx context.Context, url string, ca []byte) (string, error) {
	api, err := kube.FromPEM(ca, nil, nil).Connect(url)
	if err != nil {
		return "", err
	}
	server, err := kube.Get[version.Info](ctx, api, "/version")
	return server.GitVersion, err
}
