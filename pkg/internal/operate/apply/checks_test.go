package apply_test

import (
	"crypto/x509"
	"fmt"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

func TestAnotherClusterIsRefused(t *testing.T) {
	files := render(t, metal)
	c := bootstrap(t, files)
	for _, failure := range []kubetest.Failure{{Code: 401}, {Err: x509.UnknownAuthorityError{}}} {
		c.Intercept(func(kubetest.Request) kubetest.Failure { return failure })
		c.apply(files, change.Everything).isRefused("another CA")
	}
}

func TestAClusterWithNoRecordIsLeftAlone(t *testing.T) {
	done := emptyCluster(t).apply(render(t, metal))
	wantIn(t, fmt.Sprint(done.err), "has not finished its bootstrap")
	wantEqual(t, "the writes", done.writes, nil)
}

func TestABreakingChangeTakesItsPermit(t *testing.T) {
	c := bootstrap(t, slim(render(t, metal)))
	files := slim(render(t, metal+"network: {serviceCIDR: 10.111.0.0/16}\n"))
	c.apply(files, apply.Rollback).isRefused("service range", "--allow service-range")
	c.apply(files, change.ServiceRange).succeeds()
}

func TestAStaleOutputTakesAPermit(t *testing.T) {
	output := func(a, b string) asset.Set { return slim(render(t, metal, configMap("a", a), configMap("b", b))) }
	ours := bootstrap(t, output("1", "1"))
	theirs := ours.elsewhere()
	ours.apply(output("1", "1")).succeeds()
	theirs.apply(output("2", "1")).succeeds()

	ours.apply(output("1", "1"), apply.Overwrite).isRefused("was applied earlier", "--allow rollback")
	ours.apply(output("1", "2")).isRefused("would undo what a later apply did to ConfigMap default/a;")
	ours.apply(output("3", "1"), apply.Rollback).isRefused("has changed ConfigMap default/a too", "--allow overwrite")
	ours.apply(output("3", "1"), apply.Overwrite).succeeds()
	wantEqual(t, "the value after an overwrite", ours.value("a"), "3")

	ours.apply(output("1", "1")).succeeds() // a directory may take back its own apply
	theirs.apply(output("2", "1")).isRefused("--allow rollback")
	theirs.apply(output("2", "1"), apply.Rollback).succeeds()
	wantEqual(t, "the value after a rollback", ours.value("a"), "2")
}

func TestAnAppliedSetThatCannotBeReadStopsTheApply(t *testing.T) {
	packed := func(text string) []byte { return zip(t, text) }
	files := render(t, metal, configMap("a", "1"))
	c := bootstrap(t, files)
	for _, test := range []struct {
		data []byte
		want string
	}{
		{nil, "is damaged"},
		{[]byte("not compressed"), "is damaged"},
		{packed(`{"format": 1, "objects": [`), "is damaged"},
		{packed(`{"format": 1, "objects": [null]}`), "is damaged"},
		{packed(`{"format": 1, "objects": [{"Name": "a"}]}`), "is damaged"},
		{packed(`{"format": 999, "objects": "of another shape"}`), "a newer renderer"},
	} {
		secret := kubetest.Read[corev1.Secret](c.Server, appliedSetPath)
		secret.Data["ledger.json.gz"] = test.data
		c.Set(&secret)
		c.apply(files, change.Everything).isRefused(test.want)
	}
	c.Remove(appliedSetPath) // as the message advises
	wantEqual(t, "what was pruned", c.apply(render(t, metal)).succeeds().deletions(), nil)
}

func TestAnUpgradeOutOfOrderTakesAPermit(t *testing.T) {
	const static = "  hosting: static\n"
	config, err := machine.In(render(t, upgraded), "m0")
	check(t, err)
	etcdPod := config.File(paths.StaticPods + "/" + staticpod.FileName(staticpod.Etcd))
	wantedEtcd := string(regexp.MustCompile(`image"?: *"?([^\s",]+)`).FindSubmatch(etcdPod)[1])
	kubelet := func(version string) string {
		return "{kind: Node, metadata: {name: w0}, status: {nodeInfo: {kubeletVersion: '" + version + "'}}}"
	}
	etcd := func(image string) string {
		return `{kind: Pod, spec: {nodeName: m0, containers: [{image: "` + image + `"}]},
  metadata: {name: etcd-m0, namespace: kube-system, labels: {tier: control-plane, component: etcd}}}`
	}
	for _, test := range []struct{ name, hosting, object, server, refusal string }{
		{"a kubelet three minors behind", "", kubelet("v1.33.9"), "v1.35.0", ""},
		{"a kubelet four minors behind", "", kubelet("v1.32.9"), "v1.35.0", "the kubelet of w0 is at v1.32.9"},
		{"a kubelet that has not reported", "", kubelet(""), "v1.35.0", ""},
		{"etcd upgraded", "", etcd(wantedEtcd), "v1.35.0", ""},
		{"etcd not upgraded", "", etcd("etcd:old"), "v1.35.0", "m0 still has etcd:old"},
		{"static pods upgraded", static, kubelet(""), "v1.36.0", ""},
		{"static pods not upgraded", static, kubelet(""), "v1.35.0", "the API server is still at v1.35.0"},
	} {
		t.Run(test.name, func(t *testing.T) {
			before := slim(render(t, metal+test.hosting))
			after := slim(render(t, upgraded+test.hosting))
			c := bootstrap(t, before)
			c.SetVersion(test.server)
			c.SetYAML(test.object)
			c.apply(before).succeeds() // only an upgrade is checked
			if test.refusal == "" {
				c.apply(after).succeeds()
				return
			}
			preflight := c.run(t.Context(), after, apply.Options{Preflight: true})
			if strings.Contains(test.refusal, "kubelet") { // no install of this output may raise it
				preflight.isRefused(test.refusal)
			} else {
				wantEqual(t, "the writes of a preflight", preflight.succeeds().writes, nil)
			}
			c.apply(after).isRefused(test.refusal, "--allow version-skew")
			c.apply(after, change.Skew).succeeds()
		})
	}
}

func TestAnUnfinishedUpgradeCountsAsTheEarlierVersion(t *testing.T) {
	c := bootstrap(t, slim(render(t, upgraded))) // the record says 1.36, and the server 1.35
	next := slim(render(t, strings.Replace(metal, "1.35", "1.37", 1)))
	c.apply(next).isRefused("the cluster is at 1.35.0", "--allow skip-minor")
	c.SetVersion("v1.36.0")
	c.apply(next).succeeds()
}

func TestAFormerEndpointStaysInTheCertificates(t *testing.T) {
	output := func(api string) asset.Set { return slim(render(t, metal+"api: {"+api+"}\n")) }
	c := bootstrap(t, output("endpoint: old.example.com, extraSANs: [spare.example.com]"))
	moved := output("endpoint: new.example.com")
	c.apply(moved).isRefused("kubelets dial old.example.com", "--allow api-endpoint")
	c.apply(output("endpoint: new.example.com, extraSANs: [old.example.com]")).succeeds()

	c.elsewhere().apply(moved).isRefused("old.example.com was api.endpoint once", "--allow api-endpoint")
	c.apply(moved, change.APIEndpoint).succeeds()
	wantEqual(t, "it is remembered", strings.Contains(c.appliedSetJSON(), "old.example.com"), false)
}
