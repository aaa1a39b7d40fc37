package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/renderer/renderer/pkg/internal/base/progress"
)

// PodOf returns the pod of a DaemonSet that is not being deleted, or nil.
func PodOf(pods []corev1.Pod, daemonSet string) *corev1.Pod {
	for i, pod := range pods {
		owned := slices.ContainsFunc(pod.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return owner.Kind == "DaemonSet" && owner.Name == daemonSet
		})
		if owned && pod.DeletionTimestamp == nil {
			return &pods[i]
		}
	}
	return nil
}

// PodReady reports what the pod's status says, which after a power cut may be long out of date.
func PodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// PodEnded reports whether a pod has stopped for good.
func PodEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// NodeReady returns a node's Ready condition, which is empty if it has none.
func NodeReady(node corev1.Node) corev1.NodeCondition {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			return c
		}
	}
	return corev1.NodeCondition{}
}

// PodProblem says why a pod is not Ready, as far as its status tells. It names the first container in trouble.
func PodProblem(pod *corev1.Pod) progress.Problem {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if c.Ready {
			continue
		}
		ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
		if ended != nil && ended.ExitCode != 0 {
			return progress.Problem{
				Summary: "the pod " + pod.Name + " has crashed",
				Detail:  fmt.Sprintf("%s ended with status %d: %s", c.Name, ended.ExitCode, LastLine(ended.Message)),
			}
		}
		if waiting := c.State.Waiting; waiting != nil && waiting.Message != "" {
			return progress.Problem{
				Summary: "the pod " + pod.Name + " cannot start",
				Detail:  waiting.Reason + ": " + waiting.Message,
			}
		}
	}
	return progress.Problem{
		Summary: "the pod " + pod.Name + " is not Ready",
		Detail:  strings.ToLower(string(pod.Status.Phase)),
	}
}

// LastLine returns the last line of a log that is not blank.
func LastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
