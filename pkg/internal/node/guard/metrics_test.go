package guard_test

import (
	"crypto/x509"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane/controlplanetest"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

const (
	relayOn        = "metrics: {controlPlane: true}\n"
	guardMetrics   = ":10271/metrics"
	etcdMetrics    = ":10272/metrics"
	apiMetrics     = ":10273/metrics"
	managerMetrics = ":10274/metrics"
	schedMetrics   = ":10275/metrics"
)

func (s scraped) key(name string) string { return s.Machine.Root + paths.Keys + "/" + name }

// scrapeControlPlane runs the guard of cp-1, and an API server on that node.
func scrapeControlPlane(n node) (s scraper, stopAPI func()) {
	s = scraper{n.scraped(), cpHost, pool(n.t, n.Machine.Root+paths.ClusterCA)}
	stopAPI = s.serve(cpHost+":6443", s.key("kube-apiserver/apiserver"), reviewTokens)
	s.startGuard()
	return s, stopAPI
}

func TestEachProgramIsRelayedToAnAuthorizedToken(t *testing.T) {
	renderMetrics(t, relayOn).boot(t, "cp-1", time.Minute, func(t *testing.T, n node) {
		s, _ := scrapeControlPlane(n)
		s.serve("127.0.0.1:2381", "", echo("etcd"))
		s.serve("127.0.0.2:6443", s.key("kube-apiserver/apiserver"), echo("api"))
		s.serve("127.0.0.1:10257", s.key("kube-controller-manager/controller-manager"), echo("manager"))
		s.serve("127.0.0.1:10259", s.key("kube-scheduler/scheduler"), echo("scheduler"))
		const asGuard = ` /metrics for render:guard:cp-1, token ""`
		for target, want := range map[string]string{
			etcdMetrics:    `etcd /metrics for nobody, token ""`,
			apiMetrics:     "api" + asGuard,
			managerMetrics: "manager" + asGuard,
			schedMetrics:   "scheduler" + asGuard,
		} {
			s.wantText(target+"?reset=true", "application/openmetrics-text\n"+want)
			s.want(http.StatusNotFound, strings.Replace(target, "metrics", "debug/pprof/", 1), prometheus)
		}
		for _, target := range []string{guardMetrics, etcdMetrics, apiMetrics, managerMetrics, schedMetrics} {
			for _, header := range []string{"", "Bearer", "Bearer wrong", "Basic prometheus", prometheus + " more"} {
				s.want(http.StatusUnauthorized, target, header)
			}
			s.want(http.StatusForbidden, target, unbound)
		}
	})
}

func TestAProgramThatGivesNoMetricsIsABadGateway(t *testing.T) {
	renderMetrics(t, relayOn).boot(t, "cp-1", time.Minute, func(t *testing.T, n node) {
		s, _ := scrapeControlPlane(n)
		s.serve("127.0.0.1:10259", s.key("kube-controller-manager/controller-manager"), echo("another program"))
		s.serve("127.0.0.1:10257", s.key("kube-controller-manager/controller-manager"),
			func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
		for target, want := range map[string]string{
			etcdMetrics:    "connection refused",
			schedMetrics:   "not kube-scheduler.kube-system.svc",
			managerMetrics: "it answers 401",
		} {
			if got := s.want(http.StatusBadGateway, target, prometheus); !strings.Contains(got, want) {
				t.Errorf("%s: got %q, want %q", target, got, want)
			}
		}
	})
}

func TestScrapesOutlastTheAPI(t *testing.T) {
	renderMetrics(t, relayOn).boot(t, "cp-1", time.Minute, func(t *testing.T, n node) {
		s, stopOwnAPI := scrapeControlPlane(n)
		stopOwnAPI()
		s.want(http.StatusServiceUnavailable, guardMetrics, prometheus)

		stopUnverified := s.serve(cpHost+":6443", s.key("kube-scheduler/scheduler"),
			func(http.ResponseWriter, *http.Request) { t.Error("a token went to what is not the API server") })
		s.want(http.StatusServiceUnavailable, guardMetrics, prometheus)
		stopUnverified()

		stopEndpoint := s.serve(endpointHost+":6443", s.key("kube-apiserver/apiserver"), reviewTokens)
		s.want(http.StatusOK, guardMetrics, prometheus)
		stopEndpoint()
		time.Sleep(2 * time.Minute)
		s.want(http.StatusOK, guardMetrics, prometheus)
		s.want(http.StatusServiceUnavailable, guardMetrics, unbound)

		s.serve(cpHost+":6443", s.key("kube-apiserver/apiserver"), refuseAll(http.StatusInternalServerError))
		time.Sleep(2 * time.Minute)
		s.want(http.StatusOK, guardMetrics, prometheus)

		s.serve(endpointHost+":6443", s.key("kube-apiserver/apiserver"), refuseAll(http.StatusOK))
		time.Sleep(time.Minute)
		s.want(http.StatusUnauthorized, guardMetrics, prometheus)
	})
}

func TestTheGuardsOwnMetrics(t *testing.T) {
	renderMetrics(t, relayOn).boot(t, "cp-1", time.Minute, func(t *testing.T, n node) {
		s, _ := scrapeControlPlane(n)
		const file = paths.Keys + "/kube-apiserver/apiserver.crt"
		cert, err := pki.ParseCert([]byte(n.Host.Text(file)))
		check(t, err)
		text := s.wantText(guardMetrics,
			fmt.Sprintf("_expiration_timestamp_seconds{file=%q,subject=\"CN=kube-apiserver\"} %d\n",
				file, cert.NotAfter.Unix()),
			`render_guard_bootstrap_pod_active{program="kube-apiserver"} 0`,
			`render_guard_bootstrap_pod_starts_total{program="kube-apiserver"} 0`,
			"render_guard_etcd_backups 0\n")
		if strings.Contains(text, "backup_age") || strings.Contains(text, "vip") {
			t.Errorf("with no backup and no virtual IP:\n%s", text)
		}

		for _, age := range []time.Duration{time.Hour, 5 * time.Hour} {
			n.Host.Put(paths.EtcdBackups+time.Now().Add(-age).UTC().Format("/etcd-20060102T150405Z.db"), "")
		}
		n.Host.Put(paths.EtcdBackups+"/notes.txt", "")
		controlplanetest.Always(n.Own[staticpod.APIServer], kubetest.Down)
		time.Sleep(5 * time.Second)
		s.wantText(guardMetrics,
			`render_guard_bootstrap_pod_active{program="kube-apiserver"} 1`,
			`render_guard_bootstrap_pod_starts_total{program="kube-apiserver"} 1`,
			"render_guard_etcd_backups 2\n", "render_guard_etcd_backup_age_seconds 3605\n")

		controlplanetest.Always(n.Own[staticpod.APIServer], kubetest.Failure{})
		time.Sleep(10 * time.Second)
		s.wantText(guardMetrics,
			`render_guard_bootstrap_pod_active{program="kube-apiserver"} 0`,
			`render_guard_bootstrap_pod_starts_total{program="kube-apiserver"} 1`)
	})
}

func TestADedicatedEtcdNodeServesWithEtcdsCA(t *testing.T) {
	output := renderMetrics(t, relayOn+"etcd: {nodes: [{name: e0, address: "+etcdHost+"}]}")
	output.boot(t, "e0", time.Minute, func(t *testing.T, n node) {
		s := scraper{n.scraped(), etcdHost, pool(t, output.dir+"/tls/kube-apiserver/etcd-ca.crt")}
		s.serve(endpointHost+":6443", output.dir+"/tls/kube-apiserver/apiserver", reviewTokens)
		s.serve("127.0.0.1:2381", "", echo("etcd"))
		s.startGuard()
		s.wantText(etcdMetrics, "etcd /metrics")
		s.want(http.StatusForbidden, etcdMetrics, unbound)
		if text := s.wantText(guardMetrics, "etcd-server.crt", "etcd_backups 0"); strings.Contains(text, "bootstrap") {
			t.Errorf("it has no bootstrap pods:\n%s", text)
		}
	})
}

func TestTheGuardListensOnlyForWhatTheNodeHas(t *testing.T) {
	for keys, want := range map[string]int{
		"":      0,
		relayOn: 5,
		relayOn + "etcd: {nodes: [{name: e0, address: " + etcdHost + "}]}": 4,
	} {
		renderMetrics(t, keys).boot(t, "cp-1", time.Minute, func(t *testing.T, n node) {
			s := n.scraped()
			stop := s.startGuard()
			listening := len(s.wires.listeners)
			stop()
			if listening != want || len(s.wires.listeners) > 0 {
				t.Errorf("%q: it listens on %d ports, and on %d once stopped", keys, listening, len(s.wires.listeners))
			}
		})
	}
}

// setRecord replaces a text in the cluster's record, as an apply would.
func (n node) setRecord(from, to string) {
	configMap := kubetest.Read[corev1.ConfigMap](n.Cluster, kube.SystemConfigMaps+"/"+record.ConfigMapName)
	if text := configMap.Data[record.DataKey]; !strings.Contains(text, from) {
		n.t.Fatalf("%q is not in:\n%s", from, text)
	}
	configMap.Data[record.DataKey] = strings.Replace(configMap.Data[record.DataKey], from, to, 1)
	n.Cluster.Set(&configMap)
}

func TestScrapesOutlastEveryCertificate(t *testing.T) {
	renderMetrics(t, relayOn).boot(t, "cp-1", time.Minute, func(t *testing.T, n node) {
		n.setRecord("certLifetime: 720h0m0s", "certLifetime: 1m")
		s, _ := scrapeControlPlane(n)
		s.serve("127.0.0.1:10259", s.key("kube-scheduler/scheduler"), echo("scheduler"))
		for range 5 {
			time.Sleep(31 * time.Second)
			s.wantText(schedMetrics, "render:guard:cp-1")
		}
		if n.reissued() < 30 {
			t.Errorf("the certificates were not short-lived:\n%s", n.Logged())
		}
	})
}

func TestTheProgramsCertificatesFollowTheRecord(t *testing.T) {
	renderMetrics(t, "").boot(t, "cp-1", time.Minute, func(t *testing.T, n node) {
		names := func() []string {
			check(t, n.guardFor(time.Second))
			cert, err := pki.ParseCert([]byte(n.Host.Text(paths.Keys + "/kube-scheduler/scheduler.crt")))
			check(t, err)
			return pki.Names(cert)
		}
		n.setRecord("name: test\n", "name: test\n"+relayOn)
		if got := names(); !slices.Equal(got, []string{"kube-scheduler.kube-system.svc"}) {
			t.Errorf("with metrics, the scheduler serves %v", got)
		}
		n.setRecord(relayOn, "")
		if got := names(); len(got) > 0 {
			t.Errorf("without metrics, the scheduler serves %v", got)
		}
	})
}

const (
	metricsServerSecret = kube.SystemSecrets + "/" + record.MetricsServerSecret
	secretHead          = "{apiVersion: v1, kind: Secret, " +
		"metadata: {name: metrics-server-tls, namespace: kube-system}, "
)

func TestTheGuardKeepsMetricsServersCertificateValid(t *testing.T) {
	output := renderMetrics(t, "metrics: {server: true}")
	output.boot(t, "cp-1", time.Minute, func(t *testing.T, n node) {
		n.Cluster.SetYAML(secretHead + "}")
		serial := func() string {
			check(t, n.guardFor(6*time.Second))
			data := kubetest.Read[corev1.Secret](n.Cluster, metricsServerSecret).Data
			cert, err := pki.ParseCert(data[corev1.TLSCertKey])
			check(t, err)
			key, err := pki.ParseKey(data[corev1.TLSPrivateKeyKey])
			check(t, err)
			options := x509.VerifyOptions{
				Roots:   pool(t, n.Machine.Root+paths.ClusterCA),
				DNSName: "metrics-server.kube-system.svc",
			}
			_, err = cert.Verify(options)
			check(t, err)
			options.KeyUsages = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
			if _, err := cert.Verify(options); err == nil || cert.IsCA || !(pki.Pair{Cert: cert, Key: key}).Matches() {
				t.Error("the Secret holds more than a server's certificate and its key")
			}
			return cert.SerialNumber.String()
		}
		first := serial()
		time.Sleep(19 * day)
		if serial() != first {
			t.Error("it was reissued before it was due")
		}
		time.Sleep(2 * day)
		renewed := serial()
		if renewed == first {
			t.Error("it was not renewed")
		}
		secret := kubetest.Read[corev1.Secret](n.Cluster, metricsServerSecret)
		secret.Data[corev1.TLSPrivateKeyKey] = []byte("damaged")
		n.Cluster.Set(&secret)
		if serial() == renewed {
			t.Error("a damaged key was kept")
		}
	})
}

func TestOfTwoGuardsOnlyOneFillsTheSecret(t *testing.T) {
	renderMetrics(t, "metrics: {server: true}").boot(t, "cp-1", time.Minute, func(t *testing.T, n node) {
		n.Cluster.SetYAML(secretHead + "}")
		check(t, n.guardFor(time.Second)) // from now on it has the record at its start
		n.Cluster.SetYAML(secretHead + "}")
		n.Cluster.Intercept(func(r kubetest.Request) kubetest.Failure {
			if r.Writes() && r.Path == metricsServerSecret {
				n.Cluster.SetYAML(secretHead + "data: {tls.crt: b3RoZXI=}}")
			}
			return kubetest.Failure{}
		})
		check(t, n.guardFor(time.Second))
		if got := kubetest.Read[corev1.Secret](n.Cluster, metricsServerSecret).Data; string(got["tls.crt"]) != "other" {
			t.Errorf("the other guard's certificate was replaced by %q", got["tls.crt"])
		}
	})
}
