package guard

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

// approvals is an approver whose watch is running. It has to be inside synctest.Test.
type approvals struct {
	fixture
	t        *testing.T
	approver *approver
}

func newApprovals(t *testing.T) approvals {
	f := newFixture(t)
	f.Cluster.Set(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: record.ConfigMapName, Namespace: metav1.NamespaceSystem},
		Data:       map[string]string{record.DataKey: recordText},
	})
	a := approvals{f, t, newApprover(f.guard, f.plane.API)}
	go func() { _ = a.approver.watch(t.Context()) }()
	return a
}

func (a approvals) submit(name string, spec csrSpec) {
	a.Cluster.Set(&certificatesv1.CertificateSigningRequest{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec})
}

// tick has the approver decide once, a second later.
func (a approvals) tick() error {
	synctest.Wait()
	a.Host.Time.Advance(time.Second)
	return a.approver.decide(a.t.Context())
}

func (a approvals) mustTick(times int) {
	a.t.Helper()
	for range times {
		if err := a.tick(); err != nil {
			a.t.Fatal(err)
		}
	}
}

func (a approvals) expect(name, want string) {
	a.t.Helper()
	csr := kubetest.Read[certificatesv1.CertificateSigningRequest](a.Cluster, kube.SigningRequests+"/"+name)
	var got string
	for _, condition := range csr.Status.Conditions {
		got += string(condition.Type)
	}
	if got != want {
		a.t.Errorf("the request %s is %q, want %q", name, got, want)
	}
}

func (a approvals) count(matches func(kubetest.Request) bool) int {
	return len(slices.DeleteFunc(a.Cluster.Requests(), func(r kubetest.Request) bool { return !matches(r) }))
}

func TestEachRequestIsDecidedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newApprovals(t)
		a.submit("good", joining(t, "a", "new"))
		a.submit("taken", joining(t, "a", "m0"))
		a.submit("malformed", joining(t, "a", "NEW"))
		a.submit("foreign", csrSpec{SignerName: "example.test/signer"})
		a.mustTick(5)
		a.expect("good", "Approved")
		a.expect("taken", "Denied")
		a.expect("malformed", "Denied")
		a.expect("foreign", "")
		if writes := a.count(kubetest.Request.Writes); writes != 3 {
			t.Errorf("got %d writes, want 3", writes)
		}
	})
}

func TestAPendingRequestIsCheckedLessAndLessOften(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newApprovals(t)
		a.submit("early", serving(t, "x", "192.0.2.99"))
		a.mustTick(100)
		a.expect("early", "")
		// After pauses of 1 to 10 s, and then every 10 s.
		if checks := a.count(func(r kubetest.Request) bool { return r.Resource == "nodes" }); checks != 15 {
			t.Errorf("got %d checks, want 15", checks)
		}
		if lines := strings.Count(a.Logged(), "stays pending"); lines != 1 {
			t.Errorf("it was logged %d times", lines)
		}
		node := registered("b", "True", "192.0.2.99")
		node.Name = "x"
		a.Cluster.Set(node)
		a.mustTick(10)
		a.expect("early", "Approved")
	})
}

func TestAFailureLeavesARequestPendingUntilTheNextTry(t *testing.T) {
	for _, resource := range []string{"configmaps", "nodes", "certificatesigningrequests"} {
		for _, failure := range []kubetest.Failure{{Code: 403}, {Code: 429}, {Code: 500}, kubetest.Timeout} {
			synctest.Test(t, func(t *testing.T) {
				a := newApprovals(t)
				a.submit("good", joining(t, "a", "new"))
				synctest.Wait()
				a.Cluster.Fail(1, failure, func(r kubetest.Request) bool { return r.Resource == resource })
				if a.tick() == nil {
					t.Errorf("%v on %s was not reported", failure, resource)
				}
				a.expect("good", "")
				a.mustTick(1)
				a.expect("good", "Approved")
			})
		}
	}
}

func TestAnotherGuardsDecisionStands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newApprovals(t)
		a.submit("raced", joining(t, "a", "new"))
		a.Cluster.Intercept(func(r kubetest.Request) kubetest.Failure {
			if r.Subresource == "approval" {
				a.Cluster.SetYAML(`{apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest,
  metadata: {name: raced}, status: {conditions: [{type: Denied}]}}`)
			}
			return kubetest.Failure{}
		})
		a.mustTick(3)
		a.expect("raced", "Denied")
		if log := a.Logged(); log != "" {
			t.Errorf("a decision that was not made is logged:\n%s", log)
		}
	})
}

func TestRequestsAreForgottenWhenDeletedOrUnwatched(t *testing.T) {
	for name, end := range map[string]func(*kubetest.Server){
		"deleted":         func(s *kubetest.Server) { s.Remove(kube.SigningRequests + "/good") },
		"the watch ended": (*kubetest.Server).EndWatches,
	} {
		synctest.Test(t, func(t *testing.T) {
			a := newApprovals(t)
			a.submit("good", joining(t, "a", "new"))
			synctest.Wait()
			end(a.Cluster)
			a.Cluster.ClearRequests()
			a.mustTick(1)
			if requests := a.Cluster.Requests(); len(requests) > 0 {
				t.Errorf("%s: the approver still sent %v", name, requests)
			}
		})
	}
}
