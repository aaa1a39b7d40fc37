package kube_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

func TestProbeNamesTheFirstCheckThatFails(t *testing.T) {
	server := kubetest.New(t)
	client := server.Client()
	check(t, client.Probe(t.Context(), "/readyz"))
	server.SetPage("/readyz", 500, "[+]ping ok\n[-]etcd failed: reason withheld\n[-]log failed: reason withheld\n")
	wantEqual(t, "the error", fmt.Sprint(client.Probe(t.Context(), "/readyz")), "etcd failed")
	if err := client.Probe(t.Context(), kube.Nodes+"/absent"); !apierrors.IsNotFound(err) {
		t.Errorf("got %v, want the server's own error", err)
	}
}

// silent is a server that never answers.
type silent struct{}

func (silent) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func (silent) CloseIdleConnections() {}

func TestARequestThatGetsNoAnswerEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, err := kube.FromTransport(silent{}).Connect("https://silent.invalid")
		check(t, err)
		_, err = client.Text(t.Context(), "/version")
		for _, err := range []error{err, client.Probe(t.Context(), "/readyz")} {
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v, want a timeout", err)
			}
		}
	})
}

func TestStoreAndPutReplaceOnlyTheVersionThatWasRead(t *testing.T) {
	client := kubetest.New(t).Client()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
	first, err := client.Store(t.Context(), kube.SystemSecrets, secret)
	check(t, err)
	if _, err := client.Store(t.Context(), kube.SystemSecrets, secret); !apierrors.IsAlreadyExists(err) {
		t.Errorf("a second create: got %v", err)
	}
	secret.ResourceVersion = first
	secret.Data = map[string][]byte{"key": []byte("second")}
	second, err := client.Store(t.Context(), kube.SystemSecrets, secret)
	check(t, err)

	secret.Data["key"] = []byte("third")
	if err := kube.Put(t.Context(), client, kube.SystemSecrets+"/a", secret); !apierrors.IsConflict(err) {
		t.Errorf("a stale version: got %v", err)
	}
	secret.ResourceVersion = second
	check(t, kube.Put(t.Context(), client, kube.SystemSecrets+"/a", secret))
	got, err := kube.Get[corev1.Secret](t.Context(), client, kube.SystemSecrets+"/a")
	check(t, err)
	wantEqual(t, "the value", string(got.Data["key"]), "third")
}

func TestWatchSeesWhatIsThereAndThenEachChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := kubetest.New(t)
		server.SetYAML("{kind: Node, metadata: {name: a}}")
		var seen []string
		watch := func() error {
			return kube.Watch(t.Context(), server.Client(), kube.Nodes, func(node corev1.Node, gone bool) {
				seen = append(seen, fmt.Sprint(node.Name, " ", gone))
			})
		}
		ended := make(chan error)
		go func() { ended <- watch() }()
		synctest.Wait()
		server.SetYAML("{kind: Node, metadata: {name: b}}", "{kind: Namespace, metadata: {name: other}}")
		server.Remove(kube.Nodes + "/a")
		server.EndWatches()
		check(t, <-ended)
		wantEqual(t, "the events", seen, []string{"a false", "b false", "a true"})

		server.Fail(1, kubetest.Failure{Code: 403}, anyRequest)
		if err := watch(); !apierrors.IsForbidden(err) {
			t.Errorf("got %v, want the 403", err)
		}
	})
}

func TestListsAreNarrowedByTheServer(t *testing.T) {
	const pod = "{kind: Pod, metadata: {name: %s, namespace: %s, labels: {app: %[1]s}}, spec: {nodeName: %[3]s}}"
	server := kubetest.New(t)
	server.SetYAML(
		fmt.Sprintf(pod, "here", "kube-system", "m0"),
		fmt.Sprintf(pod, "there", "kube-system", "m1"),
		fmt.Sprintf(pod, "user", "default", "m0"),
	)
	onNode, err := server.Client().SystemPods(t.Context(), "m0")
	check(t, err)
	path := kube.Labelled(kube.PodsIn("kube-system"), "app in (there, user)")
	labelled, err := kube.Get[corev1.PodList](t.Context(), server.Client(), path)
	check(t, err)
	var names []string
	for _, pod := range append(onNode, labelled.Items...) {
		names = append(names, pod.Name)
	}
	wantEqual(t, "the pods", names, []string{"here", "there"})
}
