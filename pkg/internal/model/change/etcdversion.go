package change

import (
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
)

// etcdLeastPatch has, for each minor of etcd 3, the patch that every member needs before any moves to the next minor.
// The numbers are from etcd's upgrade guides.
var etcdLeastPatch = map[uint]uint{5: 32, 6: 11}

// EtcdManifest is the static pod of a member of etcd.
var EtcdManifest = path.Join(paths.StaticPods, staticpod.FileName(staticpod.Etcd))

// EtcdVersion is a release of etcd, such as 3.6.14. It is empty if that is not known, and then nothing is refused.
type EtcdVersion string

// EtcdVersionOf returns the version in the tag of a pod's etcd image. An overlay may have changed that image, so
// the version of Kubernetes does not tell.
func EtcdVersionOf(pod corev1.PodSpec) EtcdVersion {
	for _, container := range pod.Containers {
		image, _, _ := strings.Cut(container.Image, "@")
		name, tag, _ := strings.Cut(path.Base(image), ":")
		isEtcd := container.Name == staticpod.Etcd || strings.HasSuffix(name, "etcd")
		parsed, err := version.ParseGeneric(tag)
		if isEtcd && err == nil && parsed.Major() == 3 {
			return EtcdVersion(parsed.String())
		}
	}
	return ""
}

// EtcdVersionIn is EtcdVersionOf for the text of EtcdManifest.
func EtcdVersionIn(manifest []byte) EtcdVersion {
	var pod corev1.Pod
	if yaml.Unmarshal(manifest, &pod) != nil {
		return ""
	}
	return EtcdVersionOf(pod.Spec)
}

// RenderedEtcdVersion returns what these members run in an output. They all have the same image.
func RenderedEtcdVersion(output asset.Source, review bool, members []record.Node) (EtcdVersion, error) {
	configs, _ := indexNodeConfigs(output, review)
	return configs.etcdVersion(members)
}

func (c nodeConfigs) etcdVersion(members []record.Node) (EtcdVersion, error) {
	for _, member := range members {
		config, err := c.read(member.Name)
		if err != nil {
			return "", err
		}
		if config.Model != nil {
			return EtcdVersionIn(config.Model.File(EtcdManifest)), nil
		}
	}
	return "", nil
}

// EtcdBreak says what is wrong with taking a member from one version to another. Who is the subject of the message.
func EtcdBreak(who string, from, to EtcdVersion) (Breakage, bool) {
	was, wasErr := version.ParseGeneric(string(from))
	next, nextErr := version.ParseGeneric(string(to))
	if wasErr != nil || nextErr != nil {
		return Breakage{}, false
	}
	refuse := func(permit Permit, format string, args ...any) (Breakage, bool) {
		message := fmt.Sprintf("%s has etcd %s, and ", who, from) + fmt.Sprintf(format, args...)
		return Breakage{Permit: permit, Key: []string{"kubernetes"}, Message: message}, true
	}
	least := etcdLeastPatch[was.Minor()]
	namesPatch := len(was.Components()) > 2
	switch {
	case next.Minor() < was.Minor():
		return refuse(Downgrade, "%s cannot read what that has stored", to)
	case next.Minor() > was.Minor()+1:
		return refuse(SkipMinor, "etcd moves one minor at a time; go to 3.%d before %s", was.Minor()+1, to)
	case next.Minor() > was.Minor() && namesPatch && was.Patch() < least:
		return refuse(SkipEtcdPatch, "every member needs 3.%d.%d or later before any moves to %s; "+
			"first render and deploy with `kubernetes` as the cluster has it, which brings that patch",
			was.Minor(), least, to)
	}
	return Breakage{}, false
}

// WithEtcdBreak adds what is wrong with a cluster's step from one etcd to another. A step that Kubernetes may not
// take either is reported once.
func WithEtcdBreak(breaks []Breakage, from, to EtcdVersion) []Breakage {
	b, found := EtcdBreak("the cluster", from, to)
	if !found {
		return breaks
	}
	for _, other := range breaks {
		if other.Permit == b.Permit {
			return breaks
		}
	}
	return append(breaks, b)
}

// compareEtcdVersions also warns of a new image that no edit of the version has asked for, as after an upgrade of
// this program. The kubelet stops a member before it pulls the image.
func (p *Plan) compareEtcdVersions(from, to EtcdVersion) {
	p.Breaks = WithEtcdBreak(p.Breaks, from, to)
	if p.Kubernetes == nil && from != "" && to != "" && from != to {
		p.warn("etcd goes from %s to %s, and each member is down until it has pulled that image; "+
			"fill any mirror from `render images` first", from, to)
	}
}
