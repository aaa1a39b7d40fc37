package apply_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

// widgets returns a CRD whose spec has only these fields.
func widgets(version, fields string) string {
	crd := definition("example.com", version, "Widget")
	return strings.Replace(crd, "x-kubernetes-preserve-unknown-fields: true", "properties: {"+fields+"}", 1)
}

func widget(version, spec string) string {
	const format = "{apiVersion: example.com/%s, kind: Widget, metadata: {name: w, namespace: default}, spec: {%s}}"
	return fmt.Sprintf(format, version, spec)
}

func TestADefinitionAndItsUseInOneEdit(t *testing.T) {
	const size = "size: {type: integer}"
	const both = size + ", weight: {type: integer}"
	const changed = "change CustomResourceDefinition widgets.example.com"
	base := bootstrap(t, slim(render(t, metal, widgets("v1", size), widget("v1", "size: 1"))))
	for _, version := range []string{"v1", "v2"} {
		c := base.clone(t)
		// An API server takes a moment to go by the new schema.
		c.Fail(2, kubetest.Failure{Code: 422}, func(r kubetest.Request) bool { return r.Writes() && r.Name == "w" })
		done := c.apply(slim(render(t, metal, widgets(version, both), widget(version, "weight: 2")))).succeeds()
		wantEqual(t, "the plan", done.printed, []string{changed, "change Widget default/w"})
		path := "/apis/example.com/" + version + "/namespaces/default/widgets/w"
		wantEqual(t, "the weight", kubetest.Read[struct{ Spec struct{ Weight int } }](c.Server, path).Spec.Weight, 2)
	}
	typo := slim(render(t, metal, widgets("v1", both), widget("v1", "wieght: 2")))
	base.waiting(time.Minute).apply(typo).endsRefused("refuses Widget default/w", ".wieght")
}

func TestAPodAndItsServiceAccountInOneEdit(t *testing.T) {
	const account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: default}}"
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: default}}"
	c := bootstrap(t, slim(render(t, metal)))
	c.Fail(1000, kubetest.Failure{Code: 403, Message: "error looking up service account default/a"},
		func(r kubetest.Request) bool { return r.Resource == "pods" && r.DryRun })
	c.apply(slim(render(t, metal, pod))).fails("service account default/a")
	done := c.apply(slim(render(t, metal, pod, account))).succeeds()
	wantEqual(t, "the plan", done.printed, []string{"create Pod default/p", "create ServiceAccount default/a"})
}

func TestAWebhooksDenialIsARefusal(t *testing.T) {
	c := bootstrap(t, slim(render(t, metal)))
	c.Fail(1000, kubetest.Failure{Code: 403, Message: `admission webhook "policy" denied the request: no`},
		func(r kubetest.Request) bool { return r.Name == "a" && r.DryRun })
	c.apply(slim(render(t, metal, configMap("a", "1")))).isRefused("ConfigMap default/a", "denied the request: no")
}

func TestAWebhookThatIsDownCannotBlockItsOwnFix(t *testing.T) {
	const hookPath = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/hook"
	const hook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
  metadata: {name: hook}, webhooks: [{name: hook.example.com}]}`
	server := func(image string) string {
		return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: hook, namespace: default},
  spec: {image: ` + image + "}}"
	}
	base := bootstrap(t, slim(render(t, metal, hook, server("broken"))))
	for name, addons := range map[string][]string{
		"its server is fixed": {hook, server("fixed")},
		"it is removed":       {server("broken")},
	} {
		t.Run(name, func(t *testing.T) {
			c := base.clone(t)
			c.Intercept(func(r kubetest.Request) kubetest.Failure {
				const path = "/apis/apps/v1/namespaces/default/deployments/hook"
				broken := kubetest.Read[struct{ Spec struct{ Image string } }](c.Server, path).Spec.Image == "broken"
				covered := (r.Resource == "secrets" || r.Resource == "configmaps") && (r.Writes() || r.DryRun)
				if covered && broken && c.Has(hookPath) {
					return kubetest.Failure{Code: 500, Message: `failed calling webhook "hook.example.com": refused`}
				}
				return kubetest.Failure{}
			})
			files := slim(render(t, metal, addons...))
			c.dryRun(files).fails("failed calling webhook")
			c.run(t.Context(), files, apply.Options{Preflight: true}).succeeds()
			done := c.apply(files).succeeds()
			wantIn(t, done.log, "ConfigMap kube-system/cluster-config cannot be validated yet")
			wantEqual(t, "the lines of the plan", len(done.printed), 1)
		})
	}
}

// The dry run never reaches the webhook of an object whose kind or namespace is new.
func TestARemovedWebhookThatIsDownCannotBlockWhatTheDryRunLeftOut(t *testing.T) {
	const hooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/"
	hook := func(name string) string {
		return `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
  metadata: {name: ` + name + `}, webhooks: [{name: ` + name + `.example.com}]}`
	}
	c := bootstrap(t, slim(render(t, metal, hook("down"), hook("working"))))
	c.Intercept(func(r kubetest.Request) kubetest.Failure {
		if r.Resource == "widgets" && r.Writes() && c.Has(hooks+"down") {
			return kubetest.Failure{Code: 500, Message: `failed calling webhook "down.example.com": refused`}
		}
		return kubetest.Failure{}
	})
	const widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: default}}"
	done := c.apply(slim(render(t, metal, definition("example.com", "v1", "Widget"), widget))).succeeds()
	wantIn(t, done.log, "pruned ValidatingWebhookConfiguration down ahead of the rollouts")
	done.writesInOrder("/widgets/w", hooks+"working")
}
