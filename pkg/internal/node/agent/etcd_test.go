package agent_test

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path"
	"sync"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/paths"
)

// gateway is as much of etcd's JSON gateway as one other member needs. A learner starts as soon as it is added.
type gateway struct {
	mutex sync.Mutex
	// state is that of the other member.
	state string
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	verb := path.Base(r.URL.Path)
	if next, changes := map[string]string{"add": "learner", "promote": "voter", "remove": "absent"}[verb]; changes {
		g.state = next
	}
	const member = `{"members": [{"ID": "2", "name": "e1", "peerURLs": ["https://192.0.2.6:2380"],
		"clientURLs": ["https://%s"], "isLearner": %t}]}`
	switch {
	case verb == "snapshot":
		sum := sha256.Sum256([]byte("data"))
		blob := base64.StdEncoding.EncodeToString
		_, _ = fmt.Fprintf(w, `{"result": {"blob": %q}} {"result": {"blob": %q}}`, blob([]byte("data")), blob(sum[:]))
	case verb == "list" && g.state != "absent":
		_, _ = fmt.Fprintf(w, member, r.Host, g.state == "learner")
	default:
		_, _ = fmt.Fprint(w, `{"version": "3.6.4"}`)
	}
}

func TestTasksOnAMemberOfEtcd(t *testing.T) {
	n := installedNode(t, "e0")
	const stem = paths.Keys + "/etcd/etcd-server"
	pair, err := tls.X509KeyPair([]byte(n.Text(stem+".crt")), []byte(n.Text(stem+".key")))
	check(t, err)
	g := &gateway{state: "absent"}
	server := httptest.NewUnstartedServer(g)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	defer server.Close()
	n.agent.EtcdEndpoint = server.URL

	var states []string
	for _, task := range []agentapi.Task{agentapi.AnnounceMember, agentapi.PromoteMember, agentapi.RemoveMember} {
		n.do(agentapi.Request{Task: task, Member: netip.MustParseAddr("192.0.2.6")})
		g.mutex.Lock()
		states = append(states, g.state)
		g.mutex.Unlock()
	}
	wantEqual(t, []string{"learner", "voter", "absent"}, states)

	n.Put(paths.EtcdBackups+"/etcd-20200101T000000Z.db", "an old one")
	n.do(agentapi.Request{Task: agentapi.Snapshot})
	snapshots, err := n.ReadDir(paths.EtcdBackups)
	check(t, err)
	wantEqual(t, 2, len(snapshots))
	wantIn(t, n.log, "saved "+n.Root+paths.EtcdBackups+"/etcd-")
}
