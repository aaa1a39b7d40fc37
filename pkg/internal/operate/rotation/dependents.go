package rotation

import (
	"context"
	"crypto/x509"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// Dependent is something that keeps a root in its present phase.
type Dependent struct {
	Message string
	// MayBeWaived is true if going on would cut off only the dependent itself.
	MayBeWaived bool
}

// Dependents returns all that has yet to follow the cluster's present stage of a root. The API has to answer.
func (v View) Dependents(ctx context.Context, root record.Root) ([]Dependent, error) {
	progress := v.Progress[root]
	dependents := slices.Concat(v.machineDependents(root), v.managedDependents(root))
	switch {
	case progress.Unwritten:
		dependents = append(dependents, Dependent{Message: "the Secrets have not all been written again"})
	case progress.Owed:
		dependents = append(dependents, Dependent{Message: "no deploy has brought the cluster's objects along"})
	}
	for _, find := range []func(context.Context, record.Root) ([]Dependent, error){
		v.podDependents, v.tokenDependents, v.metricsServerDependents,
	} {
		found, err := find(ctx, root)
		if err != nil {
			return nil, err
		}
		dependents = append(dependents, found...)
	}
	return dependents, nil
}

func (v View) machineDependents(root record.Root) []Dependent {
	var dependents []Dependent
	for _, m := range v.Cluster.Machines {
		if reason := v.whyBehind(m, root); reason != "" {
			dependents = append(dependents, Dependent{m.Name + " " + reason, m.Role == change.Worker})
		}
	}
	return dependents
}

// whyBehind passes over a machine that is to be taken out, and one that is still to be set up.
func (v View) whyBehind(m *survey.Machine, root record.Root) string {
	if m.Config == nil {
		return ""
	}
	stage := v.Progress[root].Stage
	holds := slices.Contains(m.Config.Identity.HeldRoots(), root)
	switch {
	case !holds && (root != record.KubeletCARoot || !m.HasNode()):
		return ""
	case m.Report == nil:
		return "does not answer"
	case m.Report.Bare():
		return ""
	case holds && stageOf(m, root) != stage:
		return "is at the phase " + stageOf(m, root).String()
	case holds && stage.Rotating() && isUnsettled(m):
		return "has not been found healthy since its last change"
	}
	if files := v.oldCertificates(m, root, stage); len(files) > 0 {
		return "has a certificate of the other CA in " + strings.Join(files, " and ")
	}
	return ""
}

// oldCertificates returns the paths of those that a CA has issued to a machine, and not its version that signs.
func (v View) oldCertificates(m *survey.Machine, root record.Root, stage record.Stage) []string {
	signer := v.signer(root, stage)
	if signer == nil {
		return nil
	}
	return slices.DeleteFunc(certificatesOf(m, pki.Authority(root)), func(name string) bool {
		return !isOfAnother(m.Report.Files.Read(name), signer)
	})
}

// signer returns nil for a root that is no CA or has not been rotated, and for a version that the output lacks.
func (v View) signer(root record.Root, stage record.Stage) *x509.Certificate {
	id := stage.Like(v.Wanted(root)).Signer
	if id == "" {
		return nil
	}
	return pki.Version(v.trusted(pki.Authority(root).Cert()), id)
}

// isOfAnother is false if there is no certificate, since the next one comes from the signer.
func isOfAnother(text []byte, signer *x509.Certificate) bool {
	certs := pki.CertsIn(text)
	return len(certs) > 0 && certs[0].CheckSignatureFrom(signer) != nil
}

// certificatesOf returns the paths of those that a machine has from one CA.
func certificatesOf(m *survey.Machine, ca pki.Authority) []string {
	var names []string
	for _, leaf := range pki.NodeLeaves(m.Config.Identity) {
		if leaf.CA == ca {
			names = append(names, path.Join(paths.Keys, string(leaf.Holder), leaf.Name+".crt"))
		}
	}
	switch {
	case ca == pki.KubeletCA && m.HasNode():
		names = append(names, paths.KubeletServerCert)
	case ca == pki.KubernetesCA && m.HasNode() && !m.HasLeftOver(paths.KubeletClientCert):
		names = append(names, paths.KubeletClientCert)
	}
	return names
}

// OldKubeletCertificates returns the paths of those that a machine's kubelet has to ask for again, to be at the output.
func (v View) OldKubeletCertificates(m *survey.Machine) []string {
	if !m.Installed() {
		return nil
	}
	var names []string
	for _, root := range []record.Root{record.CARoot, record.KubeletCARoot} {
		names = append(names, v.oldCertificates(m, root, v.Wanted(root))...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, paths.Keys+"/") })
}

// managedDependents returns the Nodes that no deploy can reach, and that have not booted with the present stages.
// An add of the kubelet CA changes nothing for them, but the switch may have been taken back.
func (v View) managedDependents(root record.Root) []Dependent {
	isKubelets := root == record.CARoot || root == record.KubeletCARoot
	if !isKubelets || !v.Progress[root].Stage.Rotating() {
		return nil
	}
	stages := record.Stages{}
	for root, progress := range v.Progress {
		stages[root] = progress.Stage
	}
	var names []string
	for _, node := range v.Cluster.Nodes {
		if v.Cluster.Machine(node.Name) == nil && node.Labels[record.RootsLabel] != stages.Label() {
			names = append(names, diag.Printable(node.Name))
		}
	}
	if len(names) == 0 {
		return nil
	}
	message := fmt.Sprintf("no deploy reaches %s, so each has to be replaced", someOf("Node", names))
	return []Dependent{{message, true}}
}

// metricsServerDependents has the one certificate that lies in the API. A guard replaces it within seconds of an apply.
func (v View) metricsServerDependents(ctx context.Context, root record.Root) ([]Dependent, error) {
	signer := v.signer(root, v.Progress[root].Stage)
	if root != pki.MetricsServer().CA.Root() || signer == nil || !v.Assets.Record.Metrics.Server {
		return nil, nil
	}
	secret, err := kube.Get[corev1.Secret](ctx, v.Cluster.API, kube.SystemSecrets+"/"+record.MetricsServerSecret)
	if apierrors.IsNotFound(err) || err == nil && !isOfAnother(secret.Data[corev1.TLSCertKey], signer) {
		return nil, nil
	}
	return []Dependent{{"no guard has reissued the certificate of metrics-server", true}}, err
}

// someOf names a few things of a kind, and counts the rest.
func someOf(kind string, names []string) string {
	const most = 10
	switch {
	case len(names) == 1:
		return "the " + kind + " " + names[0]
	case len(names) > most:
		return fmt.Sprintf("the %ss %s and %d more", kind, strings.Join(names[:most], ", "), len(names)-most)
	}
	return "the " + kind + "s " + strings.Join(names, ", ")
}
