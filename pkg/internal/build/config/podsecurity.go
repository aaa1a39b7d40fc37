package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/dnsname"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// PodSecurity is the defaults of Pod Security admission, for namespaces that have no labels of their own.
type PodSecurity struct {
	Enforce              PodSecurityLevel   `json:"enforce,omitzero" doc:"Refuse pods that do not meet this level. Default: privileged"`
	Warn                 PodSecurityLevel   `json:"warn,omitzero" doc:"Warn whoever creates such pods. Default: privileged"`
	Audit                PodSecurityLevel   `json:"audit,omitzero" doc:"Mark such pods in the audit log. Default: privileged"`
	Version              PodSecurityVersion `json:"version,omitzero" doc:"The Kubernetes minor whose Pod Security rules apply, such as v1.34. Default: latest"`
	ExemptNamespaces     []string           `json:"exemptNamespaces,omitzero" doc:"Namespaces that are not checked. kube-system is always exempt"`
	ExemptUsernames      []string           `json:"exemptUsernames,omitzero" doc:"Users whose own requests are not checked"`
	ExemptRuntimeClasses []string           `json:"exemptRuntimeClasses,omitzero" doc:"Runtime classes whose pods are not checked"`
}

// PodSecurityLevel is one of the Pod Security Standards.
type PodSecurityLevel string

// The levels.
const (
	Privileged PodSecurityLevel = "privileged"
	Baseline   PodSecurityLevel = "baseline"
	Restricted PodSecurityLevel = "restricted"
)

func (PodSecurityLevel) Choices() []string { return names(Privileged, Baseline, Restricted) }

// KeepsOutHostPods reports whether the level refuses pods that use the host's network or files.
func (l PodSecurityLevel) KeepsOutHostPods() bool { return l == Baseline || l == Restricted }

// PodSecurityVersion is latest, or a minor such as v1.34.
type PodSecurityVersion string

var minorVersion = regexp.MustCompile(`^1\.(0|[1-9][0-9]{0,2})$`)

func (v *PodSecurityVersion) UnmarshalText(text []byte) error {
	switch minor := strings.TrimPrefix(strings.ToLower(string(text)), "v"); {
	case strings.EqualFold(string(text), "latest"):
		*v = "latest"
	case minorVersion.MatchString(minor):
		*v = PodSecurityVersion("v" + minor)
	default:
		return fmt.Errorf("got %q, expected latest, or a minor such as v1.34", text)
	}
	return nil
}

// Namespaces returns all that are exempt. The control plane's own pods use the host's network and files.
func (p PodSecurity) Namespaces() []string {
	all := append([]string{metav1.NamespaceSystem}, p.ExemptNamespaces...)
	slices.Sort(all)
	return slices.Compact(all)
}

func (p PodSecurity) check(r diag.Report) {
	if p.Enforce+p.Warn+p.Audit == "" {
		r.Errorf("this sets no level, and so checks no pod; add one, such as `enforce: baseline`")
	}
	checkNameList(r.At("exemptNamespaces"), p.ExemptNamespaces, dnsname.CheckLabel)
	checkNameList(r.At("exemptRuntimeClasses"), p.ExemptRuntimeClasses, dnsname.Check)
	checkNameList(r.At("exemptUsernames"), p.ExemptUsernames, func(name string) error {
		if name == "" {
			return errRequired
		}
		return nil
	})
}

// DisablesPodSecurity reports whether a flag of the API server turns the admission plugin off.
func DisablesPodSecurity(flag cmdline.Flag) bool {
	return flag.Name() == "disable-admission-plugins" && slices.Contains(flag.Items(), "PodSecurity")
}
