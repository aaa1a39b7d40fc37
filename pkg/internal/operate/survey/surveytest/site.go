// Package surveytest has a cluster for tests: an API server and hosts, all in memory. Nothing is dialled.
// A test changes it only between two surveys.
package surveytest

import (
	"context"
	"maps"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
	"github.com/renderer/renderer/pkg/internal/operate/remote"
	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// Site is a cluster and the hosts around it.
type Site struct {
	API *kubetest.Server
	// Hosts are by address. Any other is off.
	Hosts map[string]*Host
	// Unanswered has, by URL, the error with which a request to that API server fails. The key "" is for all.
	Unanswered map[string]error

	t      testing.TB
	assets *apply.Assets
}

// New returns a healthy cluster that is at an output. It has the machines that this names, and no pod.
func New(t testing.TB, assets *apply.Assets) *Site {
	s := &Site{API: kubetest.New(t), Hosts: map[string]*Host{}, Unanswered: map[string]error{}, t: t, assets: assets}
	var members []survey.Member
	for _, node := range assets.Record.Etcd {
		members = append(members, survey.Member{Name: node.Name, Address: node.Addresses[0], Started: true})
	}
	for _, node := range assets.Record.Nodes() {
		address := node.Name
		if len(node.Addresses) > 0 {
			address = node.Addresses[0].String()
		}
		s.Boot(node.Name, node.Name, address)
	}
	s.SetMembers(members...)
	s.SetRecord(assets, map[string]string{record.BootstrappedKey: "true"})
	return s
}

// SetRecord has the cluster be at an output's record and revision, with more keys.
func (s *Site) SetRecord(assets *apply.Assets, more map[string]string) {
	var configMap corev1.ConfigMap
	s.check(yaml.Unmarshal(assets.Files[asset.Record].Data, &configMap))
	configMap.Data[record.RevisionKey] = assets.Revision
	maps.Copy(configMap.Data, more)
	s.API.Set(&configMap)
}

// SetMembers sets what every host that runs etcd says of its members.
func (s *Site) SetMembers(members ...survey.Member) {
	for _, h := range s.Hosts {
		if h.Identity().Etcd {
			h.Members = members
		}
	}
}

// Boot starts a healthy host with the config of a machine or a pool. If its kubelet registers, its Node is Ready.
func (s *Site) Boot(configName, nodeName, address string) *Host {
	config, err := survey.ParseConfig(s.assets.Files, configName)
	s.check(err)
	s.Hosts[address] = Healthy(config)
	if config.Identity.API == "" {
		return s.Hosts[address]
	}
	registration := machine.RegistrationOf(config.Model.Contents)
	node := &corev1.Node{}
	node.Name = nodeName
	node.Labels = map[string]string{}
	for _, label := range registration.Labels {
		key, value, _ := strings.Cut(label, "=")
		node.Labels[key] = value
	}
	node.Spec.Taints = registration.Taints
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	s.API.Set(node)
	return s.Hosts[address]
}

// EditNode changes a Node, its status included.
func (s *Site) EditNode(name string, edit func(*corev1.Node)) {
	node := kubetest.Read[corev1.Node](s.API, kube.Nodes+"/"+name)
	if node.Annotations == nil {
		node.Annotations = map[string]string{}
	}
	edit(&node)
	s.API.Set(&node)
}

// Surveyor returns one that compares the site with an output.
func (s *Site) Surveyor(assets *apply.Assets) survey.Surveyor {
	dial := func(_ context.Context, server string) (*kube.Client, error) {
		for _, key := range []string{server, ""} {
			if err := s.Unanswered[key]; err != nil {
				return kube.FromTransport(failing{err}).Connect(server)
			}
		}
		return s.API.Client(), nil
	}
	return survey.Surveyor{Assets: assets, Prober: s, Dial: dial}
}

// Probe answers for the host at the target's address.
func (s *Site) Probe(_ context.Context, target remote.Target, query survey.Query) (*survey.Report, error) {
	h := s.Hosts[target.Host]
	if h == nil {
		return nil, &remote.Unreachable{Target: target, Said: "No route to host"}
	}
	return h.answer(query), nil
}

func (s *Site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

type failing struct{ err error }

func (f failing) RoundTrip(*http.Request) (*http.Response, error) { return nil, f.err }
