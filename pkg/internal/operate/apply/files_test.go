package apply_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

// install has the node list the files of its config, as its guard would.
func (c cluster) install(files asset.Set) {
	config, err := machine.In(files, "m0")
	check(c.t, err)
	n := node("m0", corev1.ConditionTrue)
	n.Annotations = map[string]string{record.FilesAnnotation: string(config.File(paths.Inventory))}
	c.Set(n)
}

func TestNoPodGetsAFlagWhoseFileIsMissing(t *testing.T) {
	plain := slim(render(t, metal))
	audited := slim(render(t, metal+"  apiServer: {audit: {enabled: true}}\n"))
	base := bootstrap(t, plain).waiting(25 * time.Second)

	c := base.clone(t)
	c.install(plain)
	c.apply(audited).isRefused("m0 does not have /etc/", "audit", "run `render install` there first")
	c.run(t.Context(), audited, apply.Options{Preflight: true}).succeeds()

	asked := 0
	c.before(func(r kubetest.Request) bool {
		if r.Name == "m0" {
			asked++
		}
		return asked == 10
	}, func() { c.install(audited) })
	wantIn(t, c.apply(audited).succeeds().log, "waiting for the files of m0")

	c.install(plain) // a file that the pod names already holds nothing up
	c.apply(audited).succeeds()
	c.apply(plain).succeeds()

	c = base.clone(t)
	c.Set(node("m0", corev1.ConditionTrue))
	wantIn(t, c.apply(audited).succeeds().log, "warning: the guard of m0 does not list its files", "audit")
}
