package config

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Encryption is what the API servers encrypt in etcd, and with what.
type Encryption struct {
	Resources   []string    `json:"resources,omitzero" doc:"What to encrypt besides Secrets, such as configmaps or widgets.example.com"`
	DecryptOnly []string    `json:"decryptOnly,omitzero" doc:"Resources that the API server can read when they are encrypted, but writes unencrypted. On a running cluster, list a resource here for one deploy before you add it to resources, and after you remove it"`
	KMS         []KMSPlugin `json:"kms,omitzero" doc:"KMS v2 plugins. At most one encrypts, in place of the cluster's own key"`
}

// KMSPlugin is a program of the user's that runs on each control-plane node.
type KMSPlugin struct {
	Name        string          `json:"name" need:"" doc:"The plugin's name, which etcd stores with each object that the plugin encrypts"`
	Socket      string          `json:"socket" need:"" doc:"The plugin's Unix socket on each control-plane node, in a directory of its own, such as /run/kms/vault.sock"`
	Timeout     record.Duration `json:"timeout,omitzero" doc:"How long the API server waits for the plugin to answer. Default: 3s"`
	DecryptOnly bool            `json:"decryptOnly,omitzero" doc:"Use the plugin only to decrypt. On a running cluster, set this for one deploy before the plugin begins to encrypt, and before you remove it"`
}

// Record returns the settings as the cluster knows them.
func (e Encryption) Record() record.Encryption {
	isSecrets := func(resource string) bool { return resource == record.Secrets }
	recorded := record.Encryption{
		Resources:   slices.DeleteFunc(slices.Sorted(slices.Values(e.Resources)), isSecrets),
		DecryptOnly: slices.Sorted(slices.Values(e.DecryptOnly)),
	}
	for _, plugin := range e.KMS {
		recorded.KMS = append(recorded.KMS, record.KMSPlugin(plugin))
	}
	slices.SortFunc(recorded.KMS, func(a, b record.KMSPlugin) int { return strings.Compare(a.Name, b.Name) })
	return recorded
}

func (e Encryption) check(r diag.Report) {
	checkNameList(r.At("resources"), e.Resources, checkResource)
	checkNameList(r.At("decryptOnly"), e.DecryptOnly, checkResource)
	for i, resource := range e.DecryptOnly {
		switch at := r.At("decryptOnly").Index(i); {
		case resource == record.Secrets:
			at.Errorf("Secrets are always encrypted")
		case slices.Contains(e.Resources, resource):
			at.Errorf("%s is also in resources; list it in one of the two", resource)
		}
	}
	checkUnique(r.At("kms"), e.KMS, func(plugin KMSPlugin) string { return plugin.Name })
	encrypting := ""
	for i, plugin := range e.KMS {
		at := r.At("kms").Index(i)
		plugin.check(at)
		switch {
		case plugin.DecryptOnly:
		case encrypting == "":
			encrypting = plugin.Name
		default:
			at.Errorf("only one plugin can encrypt, and %s does; give the other `decryptOnly: true`", encrypting)
		}
	}
}

// coreResources are those with no group that etcd stores.
var coreResources = []string{
	"configmaps", "endpoints", "events", "limitranges", "namespaces", "nodes", "persistentvolumeclaims",
	"persistentvolumes", "pods", "podtemplates", "replicationcontrollers", "resourcequotas", "secrets",
	"serviceaccounts", "services",
}

// checkResource is stricter than the API server, which takes a name that matches nothing and encrypts nothing.
func checkResource(resource string) error {
	plural, group, _ := strings.Cut(resource, ".")
	isQualified := len(validation.IsDNS1035Label(plural))+len(validation.IsDNS1123Subdomain(group)) == 0
	switch {
	case strings.Contains(resource, "*"):
		return fmt.Errorf("got %q, expected one resource; with a wildcard, "+
			"a running cluster could not be taken to other settings and stay readable", resource)
	case group == "events.k8s.io":
		return fmt.Errorf("%s are stored as events; write that", resource)
	case group == "extensions":
		return fmt.Errorf("the group of %s is gone; `kubectl api-resources` shows the new one", resource)
	case slices.Contains(coreResources, resource):
		return nil
	case isQualified:
		return checkGroup(plural, group)
	}
	if near, found := diag.Nearest(strings.ToLower(resource), coreResources); found {
		return fmt.Errorf("there is no resource %q; did you mean %s?", resource, near)
	}
	return fmt.Errorf("got %q, expected a plural in lower case and its group, "+
		"as `kubectl api-resources -o name` prints it, such as configmaps or deployments.apps", resource)
}

var versionPrefix = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?(\.|$)`)

// checkGroup cannot know custom resources, save that their group has a dot.
func checkGroup(plural, group string) error {
	builtIn := object.BuiltInResources(group)
	unversioned := versionPrefix.ReplaceAllString(group, "")
	switch {
	case slices.Contains(builtIn, plural):
		return nil
	case len(builtIn) > 0:
		return fmt.Errorf("the group %s has no %s; it has %s", group, plural, strings.Join(builtIn, ", "))
	case group == "core" || unversioned == "":
		return fmt.Errorf("%s.%s would match nothing; write %[1]s", plural, group)
	case len(object.BuiltInResources(unversioned)) > 0:
		return fmt.Errorf("%s.%s would match nothing; write %[1]s.%[3]s", plural, group, unversioned)
	case !strings.Contains(group, "."):
		return fmt.Errorf("there is no group %s; `kubectl api-resources -o name` prints each resource's", group)
	}
	return nil
}

var (
	pluginName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,62}$`)
	socketPath = regexp.MustCompile(`^(/[\w.-]+)+$`)
)

// maxSocketPath is the capacity of Linux's sockaddr_un.
const maxSocketPath = 107

func (p KMSPlugin) check(r diag.Report) {
	if !pluginName.MatchString(p.Name) {
		r.At("name").Errorf("got %q, expected up to 63 letters, digits, dots, dashes or underscores", p.Name)
	}
	dir := path.Dir(p.Socket)
	inPod := record.KMSPlugin(p).SocketInPod()
	isShared := path.Dir(dir) == "/" || slices.Contains(systemDirs, dir) || slices.Contains(paths.VolatileDirs, dir)
	switch at := r.At("socket"); {
	case !socketPath.MatchString(p.Socket) || path.Clean(p.Socket) != p.Socket:
		at.Errorf("got %q, expected a plain absolute path, such as /run/kms/vault.sock", p.Socket)
	case max(len(p.Socket), len(inPod)) > maxSocketPath:
		at.Errorf("the path of a socket has at most %d bytes, also in the pod, where this is %s", maxSocketPath, inPod)
	case isShared || holdsClusterData(dir):
		at.Errorf("the API server's pod would mount all of %s; give the socket a directory of its own, "+
			"such as /run/kms", dir)
	}
}

// holdsClusterData reports whether a directory is, contains or lies in one with the cluster's keys or data.
func holdsClusterData(dir string) bool {
	return slices.ContainsFunc([]string{paths.Keys, paths.EtcdData, paths.EtcdBackups}, func(own string) bool {
		return paths.IsAtOrBelow(own, dir) || paths.IsAtOrBelow(dir, own)
	})
}
