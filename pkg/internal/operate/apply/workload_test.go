package apply

import (
	"testing"

	"sigs.k8s.io/yaml"
)

func TestWhenARolloutIsDone(t *testing.T) {
	const unseen = "its controller has not seen the change"
	for _, test := range []struct{ kind, spec, status, want string }{
		{"Deployment", "replicas: 2", "replicas: 2, updatedReplicas: 2, availableReplicas: 2", ""},
		{"Deployment", "replicas: 0", "", ""},
		{"Deployment", "replicas: 0", "observedGeneration: -1", unseen},
		{"Deployment", "replicas: 2", "replicas: 1, updatedReplicas: 1, availableReplicas: 1",
			"1 of 2 updated, 1 available"},
		{"Deployment", "replicas: 2", "replicas: 2, updatedReplicas: 2, availableReplicas: 1",
			"2 of 2 updated, 1 available"},
		{"Deployment", "replicas: 2", "replicas: 3, updatedReplicas: 2, availableReplicas: 2",
			"2 of 2 updated, 2 available"},
		{"Deployment", "replicas: 2, paused: true", "", ""},
		{"StatefulSet", "replicas: 2", "", "0 of 2 updated, 0 available"},
		{"StatefulSet", "replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}", "", ""},
		{"DaemonSet", "", "desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 3", ""},
		{"DaemonSet", "", "desiredNumberScheduled: 3, updatedNumberScheduled: 2, numberAvailable: 3",
			"2 of 3 updated, 3 available"},
		{"DaemonSet", "updateStrategy: {type: OnDelete}", "desiredNumberScheduled: 3", ""},
		{"MachineDeployment", "replicas: 2", "replicas: 2, upToDateReplicas: 2, availableReplicas: 2", ""},
		{"MachineDeployment", "replicas: 2", "replicas: 3, upToDateReplicas: 2, availableReplicas: 3",
			"2 of 3 updated, 3 available"},
	} {
		text := "{kind: " + test.kind + ", spec: {" + test.spec + "}, status: {" + test.status + "}}"
		var w workload
		if err := yaml.Unmarshal([]byte(text), &w); err != nil {
			t.Fatal(err)
		}
		if got := w.progress(); got != test.want {
			t.Errorf("%s: got %q, want %q", text, got, test.want)
		}
	}
}
