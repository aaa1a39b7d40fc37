package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/progress"
)

// LastLine returns the last words of a log.
func LastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// PodProblem says what its status has to say about a pod that is not Ready.
func PodProblem(pod *corev1.Pod) progress.Problem {
	p := progress.Problem{Summary: "the pod " + pod.Name + " is not Ready", Detail: strings.ToLower(string(pod.Status.Phase))}
	for _, c := range slices.Backward(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)) {
		switch ended, waiting := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated), c.State.Waiting; {
		case c.Ready:
		case ended != nil && ended.ExitCode != 0:
			p.Summary = "the pod " + pod.Name + " has crashed"
			p.Detail = fmt.Sprintf("%s ended with status %d: %s", c.Name, ended.ExitCode, LastLine(ended.Message))
		case waiting != nil && waiting.Message != "":
			p.Summary, p.Detail = "the pod "+pod.Name+" cannot start", waiting.Reason+": "+waiting.Message
		}
	}
	return p
}
