package survey_test

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
	"github.com/renderer/renderer/pkg/internal/operate/remote"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
	"github.com/renderer/renderer/pkg/internal/operate/survey/surveytest"
)

type site = surveytest.Site

const endpoint = "https://api.example.com:6443"

func look(t *testing.T, s *site, assets *apply.Assets) *survey.Cluster {
	t.Helper()
	s.API.ClearRequests()
	found, err := s.Surveyor(assets).Survey(t.Context())
	check(t, err)
	for _, request := range s.API.Requests() {
		if request.Writes() {
			t.Errorf("a survey sent %s", request)
		}
	}
	return found
}

// describe says in a line who a machine is, where it was found, and what is special about it.
func describe(m *survey.Machine) string {
	if m == nil {
		return "none"
	}
	words := []string{string(m.Role), m.Target.String()}
	add := func(applies bool, word string) {
		if applies {
			words = append(words, word)
		}
	}
	add(m.Unnamed, "unnamed")
	add(m.Config == nil, "left")
	add(m.Report == nil, "silent")
	add(m.Joining, "joining")
	add(m.Leaving != nil, "leaving")
	return strings.Join(words, " ")
}

// join gives a host the client certificate of a Node's kubelet.
func join(t *testing.T, h *host, node string) {
	issuer := pki.Issuer{Algorithm: record.ECDSAP256, Lifetime: time.Hour, Now: time.Now()}
	ca, err := issuer.NewCA(pki.KubernetesCA)
	check(t, err)
	pair, err := issuer.Issue(pki.Leaf{User: "system:node:" + node, Client: true}, ca)
	check(t, err)
	h.Put("/var/lib/kubelet/pki/kubelet-client-current.pem", string(pki.EncodeCerts(pair.Cert)))
}

func TestTheNamedMachinesOfAHealthyCluster(t *testing.T) {
	assets := render(t, cluster)
	found := look(t, surveytest.New(t, assets), assets)
	var all []string
	for _, m := range found.Machines {
		all = append(all, m.Name+": "+describe(m))
		wantEqual(t, true, m.Installed() && m.HasNode() && m.Node != nil && !m.Unverified() && m.Refusal() == "")
	}
	wantEqual(t, []string{
		"m0: control-plane core@" + m0, "m1: control-plane core@" + m1, "m2: control-plane core@" + m2,
		"w0: worker core@" + w0, "w1: worker core@w1",
	}, all)
	wantEqual(t, true, found.Bootstrapped && found.EndpointErr == nil && len(found.Members) == 3)
	wantEqual(t, assets.Revision, found.Revision)
}

func TestWhichMachinesAreFound(t *testing.T) {
	before := render(t, cluster)
	withoutW0 := render(t, cluster, "{name: w0, address: 192.0.2.20}, ", "")
	withoutBatch := render(t, cluster, "  - {name: batch, os: ubuntu}\n", "")
	moved := render(t, cluster, w0, spare)
	applied := func(s *site) { s.SetRecord(withoutW0, map[string]string{record.BootstrappedKey: "true"}) }
	bootB0 := func(s *site, edit func(*corev1.Node)) {
		join(t, s.Boot("batch", "b0", spare), "b0")
		s.EditNode("b0", edit)
	}
	ubuntu := func(node *corev1.Node) { node.Status.NodeInfo.OSImage = "Ubuntu 24.04 LTS" }
	for name, c := range map[string]struct {
		output  *apply.Assets
		prepare func(*site)
		machine string
		want    string
	}{
		"off":       {before, func(s *site) { delete(s.Hosts, w0) }, "w0", "worker core@" + w0 + " silent"},
		"of a pool": {before, func(s *site) { bootB0(s, ubuntu) }, "b0", "worker ubuntu@" + spare + " unnamed"},
		"of a pool that has left": {
			withoutBatch, func(s *site) { bootB0(s, ubuntu) }, "b0", "worker ubuntu@" + spare + " unnamed left",
		},
		"Cluster API's": {before, func(s *site) {
			bootB0(s, func(node *corev1.Node) { node.Annotations["cluster.x-k8s.io/machine"] = "b0" })
		}, "b0", "none"},
		"someone else's Node": {before, func(s *site) {
			bootB0(s, func(node *corev1.Node) { node.Labels = nil })
		}, "b0", "none"},
		"a Node whose address is other text": {before, func(s *site) {
			bootB0(s, func(node *corev1.Node) { node.Status.Addresses[0].Address = "fe80::1%$(x)" })
		}, "b0", "worker ubuntu@b0 unnamed silent"},
		"a Node whose address another of its pool has now": {before, func(s *site) {
			bootB0(s, ubuntu)
			join(t, s.Hosts[spare], "b1")
		}, "b0", "worker ubuntu@" + spare + " unnamed silent"},

		"left the config":     {withoutW0, func(*site) {}, "w0", "worker core@" + w0 + " left"},
		"left, and forgotten": {withoutW0, applied, "w0", "worker core@" + w0 + " left"},
		"left, forgotten and off": {withoutW0, func(s *site) {
			applied(s)
			delete(s.Hosts, w0)
			s.EditNode("w0", func(node *corev1.Node) { node.Annotations[survey.MemoryAnnotation] = `{"named": true}` })
		}, "w0", "worker core@" + w0 + " left silent"},
		"left, and has no Node": {withoutW0, func(s *site) { s.API.Remove(kube.Nodes + "/w0") }, "w0", "none"},
		"left, and one of its pool has its address": {
			withoutW0, func(s *site) { s.Boot("workers", "w9", w0) }, "w0", "worker core@" + w0 + " left silent",
		},

		"still at its old address": {moved, func(*site) {}, "w0", "worker core@" + w0},
		"a bare host at its old address": {
			moved, func(s *site) { s.Hosts[w0] = surveytest.Bare() }, "w0", "worker core@" + spare + " silent",
		},
		"another cluster's at its old address": {moved, func(s *site) {
			s.Hosts[w0].Put(paths.ClusterCA, "other")
		}, "w0", "worker core@" + spare + " silent"},
		"only at its Node's address": {before, func(s *site) {
			delete(s.Hosts, "w1")
			s.Boot("w1", "w1", spare)
		}, "w1", "worker core@" + spare},
	} {
		t.Run(name, func(t *testing.T) {
			s := surveytest.New(t, before)
			c.prepare(s)
			m := look(t, s, c.output).Machine(c.machine)
			wantEqual(t, c.want, describe(m))
			wantEqual(t, true, m == nil || (m.Err == nil) != (m.Report == nil))
		})
	}
}

func TestMembersOfEtcd(t *testing.T) {
	assets := render(t, cluster)
	member := func(name, address string) survey.Member {
		ip := netip.MustParseAddr(address)
		return survey.Member{Name: name, Address: ip, Started: name != "", Learner: name == ""}
	}
	with := func(others ...survey.Member) func(*site) {
		return func(s *site) { s.SetMembers(append(others, member("m0", m0), member("m1", m1))...) }
	}
	const third = "control-plane core@" + m2
	for name, c := range map[string]struct {
		prepare       func(*site)
		machine, want string
	}{
		"new":       {with(), "m2", third + " joining"},
		"announced": {with(member("", m2)), "m2", third + " joining"},
		"moved":     {with(member("m2", spare)), "m2", third + " joining leaving"},
		"renamed":   {with(member("old", m2)), "old", "etcd core@" + m2 + " left silent leaving"},
		"off":       {func(s *site) { delete(s.Hosts, m2) }, "m2", third + " silent"},
		"made anew": {func(s *site) { s.Hosts[m2] = surveytest.Bare() }, "m2", third + " joining leaving"},
		"only etcd knows it": {
			with(member("m2", m2), member("", spare)), spare, "etcd core@" + spare + " left silent leaving",
		},
		"the list of a member without a quorum": {func(s *site) {
			s.Hosts[m0].Members = s.Hosts[m0].Members[:1]
			s.Hosts[m0].Programs["etcd"] = survey.Program{Problem: "no leader"}
		}, "m2", third},
		"the list of another cluster's member": {func(s *site) {
			s.Hosts[m0].Members = s.Hosts[m0].Members[:1]
			s.Hosts[m0].Put(paths.ClusterCA, "other")
		}, "m2", third},
		"during the bootstrap": {func(s *site) {
			with()(s)
			s.SetRecord(assets, nil)
		}, "m2", third},
	} {
		t.Run(name, func(t *testing.T) {
			s := surveytest.New(t, assets)
			c.prepare(s)
			wantEqual(t, c.want, describe(look(t, s, assets).Machine(c.machine)))
		})
	}
}

func TestRefusals(t *testing.T) {
	for message, change := range map[string]func(*host){
		"": func(h *host) { *h = *surveytest.Bare() },
		"another cluster, since it has /etc/kubernetes/kubelet.conf": func(h *host) {
			*h = *surveytest.Bare()
			h.Put("/etc/kubernetes/kubelet.conf", "")
		},
		"a cluster with another CA": func(h *host) { h.Put(paths.ClusterCA, "other") },
		"is w1 of this cluster":     func(h *host) { *h = *surveytest.Healthy(parseConfig(t, "w1")) },
		"from fedora-coreos to flatcar": func(h *host) {
			*h = *surveytest.Bare()
			h.Put("/etc/os-release", "ID=fedora\nVARIANT_ID=coreos\n")
		},
		"from arm64 to amd64": func(h *host) { h.Arch = "arm64" },
		"from etcd to worker": func(h *host) { h.Put(paths.IdentityFile, "{name: w0, etcd: true}") },
	} {
		assets := render(t, cluster)
		s := surveytest.New(t, assets)
		change(s.Hosts[w0])
		refusal := look(t, s, assets).Machine("w0").Refusal()
		wantIn(t, refusal, message)
		wantEqual(t, message == "", refusal == "")
	}
}

func TestTheAPIIsReachedWhereverItAnswers(t *testing.T) {
	assets := render(t, cluster)
	s := surveytest.New(t, assets)
	s.Unanswered[endpoint] = syscall.ECONNREFUSED
	s.Unanswered["https://"+m0+":6443"] = syscall.ECONNREFUSED
	found := look(t, s, assets)
	wantIn(t, fmt.Sprint(found.EndpointErr), "the API at "+endpoint, "connection refused")
	wantEqual(t, 5, len(found.Nodes))

	surveyor := s.Surveyor(assets)
	surveyor.Server = "https://tunnel.invalid"
	_, err := surveyor.Connect(t.Context())
	check(t, err)

	s.Unanswered[endpoint] = x509.UnknownAuthorityError{}
	wantEqual(t, true, errors.Is(look(t, s, assets).EndpointErr, survey.ErrAnotherCluster))
	clear(s.Unanswered)
	s.API.Intercept(func(kubetest.Request) kubetest.Failure { return kubetest.Failure{Code: http.StatusUnauthorized} })
	wantEqual(t, true, errors.Is(look(t, s, assets).EndpointErr, survey.ErrAnotherCluster))

	s.API.Fail(1, kubetest.Timeout, func(r kubetest.Request) bool { return r.Resource == "nodes" })
	found = look(t, s, assets)
	wantEqual(t, true, found.API == nil && found.EndpointErr != nil)
}

func TestWithoutTheAPITheNodesSayWhetherTheBootstrapHasFinished(t *testing.T) {
	assets := render(t, cluster)
	s := surveytest.New(t, assets)
	s.Unanswered[""] = syscall.ECONNREFUSED
	s.Hosts[m0] = surveytest.Bare()
	s.Hosts[m1].Delete(paths.LastRecord)
	wantEqual(t, true, look(t, s, assets).Bootstrapped)
	s.Hosts[m2].Put(paths.ClusterCA, "another cluster's")
	wantEqual(t, false, look(t, s, assets).Bootstrapped)
}

func TestTheUserCanBeOverridden(t *testing.T) {
	assets := render(t, cluster)
	surveyor := surveytest.New(t, assets).Surveyor(assets)
	for user, name := range map[*string]string{nil: "core", new("root"): "root", new(""): ""} {
		surveyor.User = user
		targets, err := surveyor.ControlPlane()
		check(t, err)
		wantEqual(t, []remote.Target{{Host: m0, User: name}, {Host: m1, User: name}, {Host: m2, User: name}}, targets)
	}
}

func TestLookLeavesTheMachineAsItIs(t *testing.T) {
	assets := render(t, cluster)
	s := surveytest.New(t, assets)
	m := look(t, s, assets).Machine("w0")
	s.Hosts[w0].Put(paths.DeployMark, "damaged")
	report, err := s.Surveyor(assets).Look(t.Context(), m)
	check(t, err)
	wantEqual(t, true, report.Mark() != nil && !m.Unverified())
	check(t, s.Surveyor(assets).Inspect(t.Context(), m))
	wantEqual(t, true, m.Unverified())
}

func TestASurveyFailsOnlyForItsOutputOrItsContext(t *testing.T) {
	assets := *render(t, cluster)
	surveyor := surveytest.New(t, &assets).Surveyor(&assets)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := surveyor.Survey(ctx)
	wantEqual(t, true, errors.Is(err, context.Canceled))

	assets.Files = maps.Clone(assets.Files)
	delete(assets.Files, "machines/w0.ign")
	_, err = surveyor.Survey(t.Context())
	_, badInput := diag.As(err)
	wantEqual(t, true, badInput)
	wantIn(t, err.Error(), "no config of w0; render again")
}
