package kubetest

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

var budgets = schema.GroupResource{Group: "policy", Resource: "poddisruptionbudgets"}

// evictions is how discovery tells a client that it need not delete pods.
var evictions = metav1.APIResource{
	Name: "pods/eviction", Group: "policy", Version: "v1", Kind: "Eviction", Namespaced: true,
}

// evict goes by the status of a pod's disruption budget, which a test sets as the disruption controller would.
// A pod that may go is gone at once.
func (s *Server) evict(kind resource, r Request) (fields, error) {
	content, err := s.get(kind, r)
	if err != nil {
		return nil, err
	}
	var pod corev1.Pod
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &pod); err != nil {
		return nil, err
	}
	idle := []corev1.PodPhase{corev1.PodPending, corev1.PodSucceeded, corev1.PodFailed}
	if !slices.Contains(idle, pod.Status.Phase) && pod.DeletionTimestamp == nil {
		if err := s.spendBudget(pod); err != nil {
			return nil, err
		}
	}
	s.remove(kind.key(r.Namespace, r.Name))
	return fields{"apiVersion": "v1", "kind": "Status", "status": metav1.StatusSuccess, "code": http.StatusCreated}, nil
}

func (s *Server) spendBudget(pod corev1.Pod) error {
	covering, err := s.budgetsOf(pod)
	if err != nil || len(covering) == 0 {
		return err
	}
	if len(covering) > 1 {
		return errors.New("this pod has more than one PodDisruptionBudget")
	}
	budget := covering[0]
	status := budget.Status
	isMet := status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy
	if isMet && !kube.PodReady(&pod) {
		return nil
	}
	if status.DisruptionsAllowed <= 0 {
		refusal := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
		cause := fmt.Sprintf("%s has %d of %d healthy pods", budget.Name, status.CurrentHealthy, status.DesiredHealthy)
		refusal.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: cause}}
		return refusal
	}
	k := key{budgets, budget.Namespace, budget.Name}
	s.put(k, with(s.objects[k].content, "status.disruptionsAllowed", int64(status.DisruptionsAllowed-1)))
	return nil
}

func (s *Server) budgetsOf(pod corev1.Pod) ([]policyv1.PodDisruptionBudget, error) {
	var covering []policyv1.PodDisruptionBudget
	for _, k := range s.keysOf(budgets) {
		var budget policyv1.PodDisruptionBudget
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(s.objects[k].content, &budget); err != nil {
			return nil, err
		}
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil {
			return nil, err
		}
		if k.namespace == pod.Namespace && selector.Matches(labels.Set(pod.Labels)) {
			covering = append(covering, budget)
		}
	}
	return covering, nil
}
