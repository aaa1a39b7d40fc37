package start_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

func TestAKnownGoodPodThatDoesNotComeUpGivesWay(t *testing.T) {
	s := render(t, record.SelfHosted, "")
	for _, program := range []string{staticpod.APIServer, staticpod.ControllerManager} {
		w := s.boot(t)
		name := staticpod.BootstrapName(program)
		w.PutPod(controlplane.KnownGood, name)
		w.Cluster.RunControllers(false)
		w.hook = func(kubetest.Request) kubetest.Failure {
			text, _ := w.Host.ReadFile(controlplane.Running.File(name))
			switch {
			case !strings.Contains(string(text), string(controlplane.KnownGood)):
				w.Cluster.RunControllers(true)
				w.hook = nil
			case program == staticpod.APIServer:
				return kubetest.Failure{Code: http.StatusServiceUnavailable}
			}
			return kubetest.Failure{}
		}
		w.mustFinish(w.output.Revision)
		w.expectSaid("gives way (pod: " + name)
	}
}
