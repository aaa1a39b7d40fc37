package kubetest

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	nodes           = schema.GroupResource{Resource: "nodes"}
	pods            = schema.GroupResource{Resource: "pods"}
	serviceAccounts = schema.GroupResource{Resource: "serviceaccounts"}
	daemonSets      = schema.GroupResource{Group: "apps", Resource: "daemonsets"}
	revisions       = schema.GroupResource{Group: "apps", Resource: "controllerrevisions"}
)

// RunControllers turns the fake controllers on or off. They start off. While they are on,
// each write is followed at once by what Reconcile would do for that object.
func (s *Server) RunControllers(on bool) {
	s.mutex.Lock()
	s.controllers = on
	s.mutex.Unlock()
	if on {
		s.Reconcile()
	}
}

// Reconcile does once what a healthy cluster's controllers would. Every rollout finishes; a DaemonSet gets its
// ControllerRevision, and a Ready pod on each Node that its nodeSelector matches, whatever the Node's taints;
// and a service account's Secret gets its token, or is deleted if there is no such account.
func (s *Server) Reconcile() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, k := range slices.Collect(maps.Keys(s.objects)) {
		s.reconcile(k)
	}
}

func (s *Server) reconcile(k key) {
	if k.GroupResource == nodes {
		for _, daemonSet := range s.keysOf(daemonSets) {
			s.reconcile(daemonSet)
		}
	}
	object, exists := s.objects[k]
	if !exists {
		return
	}
	content := object.content
	switch k.String() {
	case "daemonsets.apps":
		count := s.runDaemonSet(k, content)
		s.finishRollout(k, count, "desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled",
			"numberReady", "numberAvailable")
	case "deployments.apps", "statefulsets.apps":
		s.finishRollout(k, replicasOf(content), "replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
	case "machinedeployments.cluster.x-k8s.io":
		s.finishRollout(k, replicasOf(content), "replicas", "upToDateReplicas", "readyReplicas", "availableReplicas")
	case "secrets":
		if content["type"] == string(corev1.SecretTypeServiceAccountToken) {
			s.issueToken(k, content)
		}
	}
}

func (s *Server) issueToken(k key, secret fields) {
	annotations, _ := valueAt(secret, "metadata.annotations").(fields)
	account, _ := annotations[corev1.ServiceAccountNameKey].(string)
	if _, exists := s.objects[key{serviceAccounts, k.namespace, account}]; !exists {
		s.remove(k)
		return
	}
	s.put(k, merged(secret, fields{"data": fields{
		corev1.ServiceAccountTokenKey:  base64.StdEncoding.EncodeToString([]byte("token-of-" + k.name)),
		corev1.ServiceAccountRootCAKey: base64.StdEncoding.EncodeToString([]byte("the cluster's CA")),
	}}))
}

func replicasOf(workload fields) int64 {
	if replicas, set := valueAt(workload, "spec.replicas").(int64); set {
		return replicas
	}
	return 1
}

func (s *Server) finishRollout(k key, count int64, counters ...string) {
	content := s.objects[k].content
	status := fields{"observedGeneration": valueAt(content, "metadata.generation")}
	for _, counter := range counters {
		status[counter] = count
	}
	s.put(k, with(content, "status", status))
}

// runDaemonSet replaces the pods that are out of date, and returns how many pods there are.
// A pod is called DAEMONSET-NODE, and its revision's hash is "r" and the template's generation.
func (s *Server) runDaemonSet(k key, daemonSet fields) int64 {
	generation := templateGeneration(daemonSet)
	hash := fmt.Sprintf("r%d", generation)
	template, _ := valueAt(daemonSet, "spec.template").(fields)
	owners := []any{fields{
		"apiVersion": "apps/v1", "kind": "DaemonSet", "controller": true,
		"name": k.name, "uid": textAt(daemonSet, "metadata.uid"),
	}}
	revision := key{revisions, k.namespace, k.name + "-" + hash}
	s.put(revision, s.complete(revision, fields{
		"apiVersion": "apps/v1",
		"kind":       "ControllerRevision",
		"metadata":   fields{"name": revision.name, "ownerReferences": owners},
		"revision":   int64(generation),
		"data":       fields{"spec": fields{"template": template}},
	}))

	wanted := map[key]string{} // the node of each pod
	nodeSelector := labelsAt(template, "spec.nodeSelector").AsSelector()
	for _, node := range s.keysOf(nodes) {
		if nodeSelector.Matches(labelsAt(s.objects[node].content, "metadata.labels")) {
			wanted[key{pods, k.namespace, k.name + "-" + node.name}] = node.name
		}
	}
	for _, pod := range s.keysOf(pods) {
		content := s.objects[pod].content
		if !ownedBy(content, daemonSet) {
			continue
		}
		if wanted[pod] == "" || labelsAt(content, "metadata.labels")[appsv1.ControllerRevisionHashLabelKey] != hash {
			s.remove(pod)
		}
	}
	for pod, node := range wanted {
		if _, exists := s.objects[pod]; exists {
			continue
		}
		labels := fields{
			appsv1.ControllerRevisionHashLabelKey: hash,
			"pod-template-generation":             strconv.Itoa(generation),
		}
		s.put(pod, s.complete(pod, merged(template, fields{
			"apiVersion": "v1",
			"kind":       "Pod",
			"metadata":   fields{"name": pod.name, "labels": labels, "ownerReferences": owners},
			"spec":       fields{"nodeName": node},
			"status":     fields{"phase": "Running", "conditions": []any{fields{"type": "Ready", "status": "True"}}},
		})))
	}
	return int64(len(wanted))
}
