package filecheck

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podsecurityconfig "k8s.io/pod-security-admission/admission/api"
	"k8s.io/pod-security-admission/admission/api/validation"
	podsecurityapi "k8s.io/pod-security-admission/api"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// daemonSetController creates the control plane's pods.
const daemonSetController = "system:serviceaccount:kube-system:daemon-set-controller"

func podSecurity(c *check, r diag.Report, data []byte) {
	if len(data) == 0 { // the defaults
		return
	}
	want := kind{name: "PodSecurityConfiguration", apiVersion: "pod-security.admission.config.k8s.io/v1"}
	config, ok := decode[*podsecurityconfig.PodSecurityConfiguration](c, r, data, want)
	if !ok {
		return
	}
	errs := validation.ValidatePodSecurityConfiguration(config)
	c.reportAll(r, errs)
	isExempt := c.SystemIsPrivileged ||
		slices.Contains(config.Exemptions.Namespaces, metav1.NamespaceSystem) ||
		slices.Contains(config.Exemptions.Usernames, daemonSetController)
	enforces := config.Defaults.Enforce != string(podsecurityapi.LevelPrivileged)
	if len(errs) == 0 && enforces && !isExempt {
		r.At("defaults", "enforce").Errorf("this enforces the level in kube-system too, which would keep out the " +
			"control plane's own pods; add kube-system to exemptions.namespaces, " +
			"or use controlPlane.apiServer.podSecurity")
	}
}

// readLoosely fills the fields that are checked of a document whose own type cannot be linked.
func (c *check) readLoosely(r diag.Report, data []byte, into any) bool {
	if yaml.Unmarshal(data, into) == nil {
		return true
	}
	if c.syntax != nil {
		c.reportSyntax(r, data)
	}
	return false
}

func eventRateLimit(c *check, r diag.Report, data []byte) {
	want := kind{name: "Configuration", apiVersion: "eventratelimit.admission.k8s.io/v1alpha1"}
	var config struct {
		metav1.TypeMeta
		Limits []struct{ QPS, Burst int }
	}
	switch {
	case !c.readLoosely(r, data, &config):
	case config.Kind != want.name || config.APIVersion != want.apiVersion:
		c.reportKind(r, want)
	case len(config.Limits) == 0:
		r.At("limits").Errorf("required: at least one, such as {type: Server, qps: 50, burst: 100}")
	}
	for i, limit := range config.Limits {
		if limit.QPS <= 0 || limit.Burst <= 0 {
			r.At("limits").Index(i).Errorf("a limit needs qps and burst, each at least 1")
		}
	}
}

func imagePolicy(c *check, r diag.Report, data []byte) {
	var config struct {
		ImagePolicy struct{ KubeConfigFile string }
	}
	if !c.readLoosely(r, data, &config) {
		return
	}
	at := r.At("imagePolicy", "kubeConfigFile")
	if config.ImagePolicy.KubeConfigFile == "" {
		at.Errorf("required: the kubeconfig by which ImagePolicyWebhook reaches its webhook")
	}
	c.refer(at, workingDir, config.ImagePolicy.KubeConfigFile, kubeconfig)
}

func webhookAdmission(c *check, r diag.Report, data []byte) {
	var config struct{ KubeConfigFile string }
	if c.readLoosely(r, data, &config) {
		c.referAbsolute(r.At("kubeConfigFile"), config.KubeConfigFile, nil) // it has users, and needs no context
	}
}
