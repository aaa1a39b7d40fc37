package apply

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

func TestWhichPodsAreNotWaitedFor(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch name := path.Base(r.URL.Path); name {
		case "deleted":
			w.WriteHeader(http.StatusNotFound)
		case "unreadable":
			w.WriteHeader(http.StatusForbidden)
		default:
			ready := map[string]string{"up": "True", "starting": "False", "dead": "Unknown"}[name]
			_, _ = fmt.Fprintf(w, `{"status": {"conditions": [{"type": "Ready", "status": %q}]}}`, ready)
		}
	}))
	defer server.Close()
	var r run
	var err error
	if r.API, err = kube.FromPEM(nil, nil, nil).Connect(server.URL); err != nil {
		t.Fatal(err)
	}
	for node, want := range map[string]bool{"up": false, "starting": false, "unreadable": false, "dead": true, "deleted": true} {
		terms := []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: "In", Values: []string{node}}}}}
		affinity := &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}}
		for state, spec := range map[string]corev1.PodSpec{"scheduled": {NodeName: node}, "unscheduled": {Affinity: &corev1.Affinity{NodeAffinity: affinity}}} {
			if got := r.allOnLostNodes(t.Context(), []corev1.Pod{{Spec: spec}}); got != want {
				t.Errorf("a pod that is %s, for a node that is %s: got %t, want %t", state, node, got, want)
			}
		}
	}
}
