package flagcheck

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	cliflag "k8s.io/component-base/cli/flag"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/object"
)

// apiSwitch is one item of --runtime-config.
type apiSwitch struct {
	flag       cmdline.Flag
	key, value string // as written
}

func (s apiSwitch) isOff() bool {
	on, err := strconv.ParseBool(s.value)
	return err == nil && !on
}

// apiSwitches has the item that counts for each key. The core group is "", as in /v1.
type apiSwitches map[string]apiSwitch

var (
	// wildcards are the keys that stand for many versions.
	wildcards = []string{"api/all", "api/ga", "api/beta", "api/alpha"}
	// apiGroups has every group that the API server of a supported minor knows, served or not.
	apiGroups = []string{
		"", "admission.k8s.io", "admissionregistration.k8s.io", "apidiscovery.k8s.io", "apiextensions.k8s.io",
		"apiregistration.k8s.io", "apps", "authentication.k8s.io", "authorization.k8s.io", "autoscaling", "batch",
		"certificates.k8s.io", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io", "extensions",
		"flowcontrol.apiserver.k8s.io", "imagepolicy.k8s.io", "internal.apiserver.k8s.io", "lifecycle.k8s.io",
		"meta.k8s.io", "networking.k8s.io", "node.k8s.io", "policy", "rbac.authorization.k8s.io", "resource.k8s.io",
		"scheduling.k8s.io", "storage.k8s.io", "storagemigration.k8s.io", "abac.authorization.kubernetes.io",
	}
	apiVersion = regexp.MustCompile(`^v\d+(?:(alpha|beta)\d+)?$`)
)

// runtimeConfig follows k8s.io/apiserver's resourceconfig, which would link etcd's client and gRPC.
// Whether a group has a version is left to the API server.
func runtimeConfig(line cmdline.Line, objects []object.Object) Problems {
	switches := readSwitches(line)
	if len(switches) == 0 {
		return nil
	}
	var problems Problems
	for _, key := range slices.Sorted(maps.Keys(switches)) {
		problems = append(problems, checkSwitch(key, switches[key])...)
	}
	if len(problems) > 0 {
		return problems
	}
	reported := map[apiSwitch]bool{}
	for _, need := range neededAPIs(line, objects) {
		s := switches.deciding(need.resource)
		if s.isOff() && !reported[s] {
			reported[s] = true
			problems = append(problems, errorAt(s.flag,
				"in --runtime-config, %s=%s turns off %s of %s, which %s needs; take that item out",
				s.key, s.value, need.resource.Resource, need.resource.GroupVersion(), need.by)...)
		}
	}
	return problems
}

func readSwitches(line cmdline.Line) apiSwitches {
	switches := apiSwitches{}
	for _, flag := range line.All("runtime-config") {
		items := cliflag.ConfigurationMap{}
		_ = items.Set(flag.Value()) // it takes any text
		for _, key := range slices.Sorted(maps.Keys(items)) {
			s := apiSwitch{flag, key, items[key]}
			version, _, _ := strings.Cut(strings.TrimPrefix(key, "api/"), "/")
			switch {
			case version == "v1": // even with a resource after it, the API server takes this for the whole group
				switches["/v1"] = s
			case key != "api/legacy":
				switches[key] = s
			}
		}
	}
	return switches
}

func checkSwitch(key string, s apiSwitch) Problems {
	if slices.Contains(wildcards, key) {
		if s.value == "true" || s.value == "false" {
			return nil
		}
		return errorAt(s.flag, "in --runtime-config, %s has the value %q; write %[1]s=true or %[1]s=false",
			key, s.value)
	}
	parts := strings.Split(key, "/")
	isShaped := len(parts) == 2 || len(parts) == 3
	_, notBoolean := strconv.ParseBool(s.value)
	switch {
	case !isShaped || !apiVersion.MatchString(parts[1]) || key != strings.ToLower(key):
		return errorAt(s.flag, "--runtime-config has the key %q, expected GROUP/VERSION or GROUP/VERSION/PLURAL "+
			"in lower case, or one of %s", s.key, strings.Join(wildcards, ", "))
	case !slices.Contains(apiGroups, parts[0]):
		return errorAt(s.flag, "--runtime-config names the group %s, which the API server does not have%s",
			parts[0], diag.Suggest(parts[0], apiGroups[1:]))
	case s.value != "" && notBoolean != nil:
		return errorAt(s.flag, "in --runtime-config, %s has the value %q, expected true or false", s.key, s.value)
	}
	return nil
}

// deciding returns the most specific item that covers a resource, or the zero value.
func (switches apiSwitches) deciding(resource schema.GroupVersionResource) apiSwitch {
	if !slices.Contains(apiGroups, resource.Group) { // a custom resource
		return apiSwitch{}
	}
	maturity := "ga"
	if match := apiVersion.FindStringSubmatch(resource.Version); match != nil && match[1] != "" {
		maturity = match[1]
	}
	version := resource.Group + "/" + resource.Version
	for _, key := range []string{version + "/" + resource.Resource, version, "api/" + maturity, "api/all"} {
		if s, found := switches[key]; found {
			return s
		}
	}
	return apiSwitch{}
}

// neededAPI is a resource, and who cannot do without it.
type neededAPI struct {
	resource schema.GroupVersionResource
	by       string
}

// programAPIs are those that the cluster's programs use, though it may start with no object of theirs. All are v1.
var programAPIs = []struct{ group, resource, by string }{
	{"", "nodes", "every kubelet"},
	{"", "pods", "every kubelet"},
	{"apiextensions.k8s.io", "customresourcedefinitions", "the API server itself"},
	{"apiregistration.k8s.io", "apiservices", "the API server itself"},
	{"apps", "controllerrevisions", "every DaemonSet"},
	{"apps", "replicasets", "every Deployment"},
	{"apps", "statefulsets", "the scheduler"},
	{"authentication.k8s.io", "tokenreviews", "every kubelet"},
	{"authorization.k8s.io", "subjectaccessreviews", "every kubelet"},
	{"certificates.k8s.io", "certificatesigningrequests", "a kubelet that joins"},
	{"coordination.k8s.io", "leases", "leader election"},
	{"discovery.k8s.io", "endpointslices", "every Service"},
	{"node.k8s.io", "runtimeclasses", "the admission of pods"},
	{"policy", "poddisruptionbudgets", "the scheduler"},
	{"rbac.authorization.k8s.io", "clusterroles", "authorization"},
	{"scheduling.k8s.io", "priorityclasses", "the control plane's pods"},
	{"storage.k8s.io", "csidrivers", "the scheduler"},
	{"storage.k8s.io", "csinodes", "the scheduler"},
	{"storage.k8s.io", "csistoragecapacities", "the scheduler"},
	{"storage.k8s.io", "storageclasses", "the scheduler"},
	{"storage.k8s.io", "volumeattachments", "the scheduler"},
}

func neededAPIs(line cmdline.Line, objects []object.Object) []neededAPI {
	var needed []neededAPI
	need := func(group, resource, by string) {
		gvr := schema.GroupVersionResource{Group: group, Version: "v1", Resource: resource}
		needed = append(needed, neededAPI{gvr, by})
	}
	for _, api := range programAPIs {
		need(api.group, api.resource, api.by)
	}
	if !line.Last("enable-priority-and-fairness").Is(false) {
		need("flowcontrol.apiserver.k8s.io", "flowschemas", "the API server's priority and fairness")
	}
	if gatesOf(line, nil).isOn("MultiCIDRServiceAllocator", true) {
		need("networking.k8s.io", "ipaddresses", "the API server itself")
		need("networking.k8s.io", "servicecidrs", "the API server itself")
	}
	for _, o := range objects {
		resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
		needed = append(needed, neededAPI{resource, o.ID().String()})
	}
	return needed
}
