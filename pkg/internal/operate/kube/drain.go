package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	policyclient "k8s.io/client-go/kubernetes/typed/policy/v1"
	"k8s.io/client-go/rest"
	"k8s.io/kubectl/pkg/drain"

	"github.com/renderer/renderer/pkg/internal/base/progress"
)

// Drain is one try at moving the pods off a Node that is cordoned.
type Drain struct {
	Node string
	// Unmanaged also evicts the pods that no controller would bring back.
	Unmanaged bool
	Log       progress.Log
}

// Drain evicts a Node's pods as `kubectl drain --ignore-daemonsets --delete-emptydir-data` does, and waits until they
// are gone. It waits for disruption budgets until ctx ends.
func (c *Client) Drain(ctx context.Context, d Drain) error {
	helper, err := c.drainHelper(ctx)
	if err != nil {
		return err
	}
	helper.AdditionalFilters = []drain.PodFilter{d.filter}
	list, errs := helper.GetPodsForDeletion(d.Node)
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return c.Evict(ctx, list.Pods(), d.Log)
}

// Evict is Drain for pods of the caller's choice.
func (c *Client) Evict(ctx context.Context, pods []corev1.Pod, log progress.Log) error {
	helper, err := c.drainHelper(ctx)
	if err != nil || len(pods) == 0 {
		return err
	}
	refusals := &refusalLog{log: log, seen: map[string]bool{}}
	helper.ErrOut = refusals
	log("evicting %s", podNames(pods))
	err = helper.DeleteOrEvictPods(pods)
	if err != nil && ctx.Err() != nil && refusals.last != "" {
		return errors.New(refusals.last)
	}
	return err
}

func (c *Client) drainHelper(ctx context.Context) (*drain.Helper, error) {
	clients, err := newDrainClients(c.config)
	return &drain.Helper{
		Ctx:                  quiet(ctx),
		Client:               clients,
		Force:                true,
		GracePeriodSeconds:   -1, // each pod's own
		IgnoreAllDaemonSets:  true,
		DeleteEmptyDirData:   true,
		ChunkSize:            pageSize,
		EvictErrorRetryDelay: 2 * time.Second,
		Out:                  io.Discard,
		ErrOut:               io.Discard,
	}, err
}

func (d Drain) filter(pod corev1.Pod) drain.PodDeleteStatus {
	if d.Unmanaged || metav1.GetControllerOf(&pod) != nil {
		return drain.MakePodDeleteStatusOkay()
	}
	d.Log("leaving the pod %s/%s where it is, since nothing would bring it back", pod.Namespace, pod.Name)
	return drain.MakePodDeleteStatusSkip()
}

func podNames(pods []corev1.Pod) string {
	const most = 5
	var names []string
	for _, pod := range pods[:min(len(pods), most)] {
		names = append(names, pod.Namespace+"/"+pod.Name)
	}
	if len(pods) > most {
		return fmt.Sprintf("%d pods, among them %s", len(pods), strings.Join(names, ", "))
	}
	return strings.Join(names, ", ")
}

// refusalLog prints each refused eviction once, however often the drain tries again.
type refusalLog struct {
	log   progress.Log
	mutex sync.Mutex
	seen  map[string]bool
	last  string
}

func (r *refusalLog) Write(line []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.last = strings.TrimSpace(string(line))
	if !r.seen[r.last] {
		r.seen[r.last] = true
		r.log("%s", r.last)
	}
	return len(line), nil
}

// drainClients are the generated clients that kubectl's drain calls. The others stay nil, which lets the linker
// leave them out.
type drainClients struct {
	kubernetes.Interface
	discovery *discovery.DiscoveryClient
	core      *coreclient.CoreV1Client
	apps      *appsclient.AppsV1Client
	policy    *policyclient.PolicyV1Client
}

func (d drainClients) Discovery() discovery.DiscoveryInterfaces { return d.discovery }
func (d drainClients) CoreV1() coreclient.CoreV1Interface       { return d.core }
func (d drainClients) AppsV1() appsclient.AppsV1Interface       { return d.apps }
func (d drainClients) PolicyV1() policyclient.PolicyV1Interface { return d.policy }

func newDrainClients(config *rest.Config) (drainClients, error) {
	config = rest.CopyConfig(config)
	config.ContentType = "application/json"
	config.Timeout = requestTimeout
	discoveryClient, discoveryErr := discovery.NewDiscoveryClientForConfig(config)
	core, coreErr := coreclient.NewForConfig(config)
	apps, appsErr := appsclient.NewForConfig(config)
	policy, policyErr := policyclient.NewForConfig(config)
	clients := drainClients{discovery: discoveryClient, core: core, apps: apps, policy: policy}
	return clients, errors.Join(discoveryErr, coreErr, appsErr, policyErr)
}
