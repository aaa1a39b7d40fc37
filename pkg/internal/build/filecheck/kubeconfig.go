package filecheck

import (
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// kubeconfigFile has the fields that choose a server, and those that name files.
type kubeconfigFile struct {
	CurrentContext string `json:"current-context"`
	Contexts       []kubeconfigEntry
	Clusters       []kubeconfigEntry
	Users          []kubeconfigEntry
}

type kubeconfigEntry struct {
	Name    string
	Context struct{ Cluster, User string }
	Cluster struct {
		CA string `json:"certificate-authority"`
	}
	User struct {
		Cert      string `json:"client-certificate"`
		Key       string `json:"client-key"`
		TokenFile string `json:"tokenFile"`
	}
}

func indexOfEntry(entries []kubeconfigEntry, name string) int {
	return slices.IndexFunc(entries, func(e kubeconfigEntry) bool { return e.Name == name })
}

// kubeconfig follows the current context, since a client opens no file of the others.
func kubeconfig(c *check, r diag.Report, data []byte) {
	var config kubeconfigFile
	if !c.readLoosely(r, data, &config) {
		return
	}
	var current kubeconfigEntry // with no context, a client looks for a cluster and a user that have no name
	if i := indexOfEntry(config.Contexts, config.CurrentContext); i >= 0 {
		current = config.Contexts[i]
	}
	if i := indexOfEntry(config.Clusters, current.Context.Cluster); i >= 0 {
		at := r.At("clusters").Index(i).At("cluster", "certificate-authority")
		c.refer(at, c.dir(), config.Clusters[i].Cluster.CA, nil)
	} else if !c.Flags.Has("master") {
		r.At("current-context").Errorf("this selects no server; name a context whose cluster is in clusters")
	}
	if i := indexOfEntry(config.Users, current.Context.User); i >= 0 {
		at := r.At("users").Index(i).At("user")
		user := config.Users[i].User
		c.refer(at.At("client-certificate"), c.dir(), user.Cert, nil)
		c.refer(at.At("client-key"), c.dir(), user.Key, nil)
		c.refer(at.At("tokenFile"), c.dir(), user.TokenFile, nil)
	}
}
