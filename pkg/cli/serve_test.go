package cli_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/cli"
)

const (
	delivery       = "delivery: {url: 'https://127.0.0.1:22623'}\n"
	ignitionAccept = "application/vnd.coreos.ignition+json;version=3.5.0, */*;q=0.1"
)

// server is `render serve` on the project's out/.
type server struct {
	project
	url  string
	stop func() (log string)
}

func (p project) serve() server {
	ctx, cancel := context.WithCancel(p.t.Context())
	messages, writer := io.Pipe()
	go func() {
		args := []string{"serve", "--assets", p.path("out"), "--listen", "127.0.0.1:0"}
		if status := cli.Run(ctx, args, cli.Streams{Err: writer}); status != 0 {
			p.t.Errorf("serve: exit status %d", status)
		}
		_ = writer.Close()
	}()
	lines := bufio.NewScanner(messages)
	log := make(chan string, 1)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), "listening on ") {
	}
	s := server{project: p, url: strings.TrimPrefix(lines.Text(), "listening on ")}
	go func() {
		var all strings.Builder
		for lines.Scan() {
			all.WriteString(lines.Text() + "\n")
		}
		log <- all.String()
	}()
	s.stop = func() string {
		cancel()
		return <-log
	}
	return s
}

func (p project) token(pointer string) string {
	token := regexp.MustCompile(`(?:Bearer |  - )([a-z0-9]{40})\b`)
	return token.FindStringSubmatch(p.read("out/pointers/" + pointer))[1]
}

// want makes a request and checks its status. It verifies the server, once there is a CA.
func (s server) want(status int, method, path, token, accept string) string {
	s.t.Helper()
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	ca, err := os.ReadFile(s.path("out/tls/kube-apiserver/ca.crt"))
	trust.InsecureSkipVerify = err != nil || !trust.RootCAs.AppendCertsFromPEM(ca)
	request, err := http.NewRequest(method, s.url+path, nil)
	s.check(err)
	request.Header.Set("Accept", accept)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := (&http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}).RoundTrip(request)
	s.check(err)
	body, err := io.ReadAll(response.Body)
	s.check(err)
	s.check(response.Body.Close())
	if response.StatusCode != status {
		s.t.Errorf("%s %s: got %s, want %d: %.80s", method, path, response.Status, status, body)
	}
	return string(body)
}

func TestATokenOpensItsOwnConfigOnly(t *testing.T) {
	p := newProject(t, strings.Replace(dedicated, "name: batch", "{name: batch, os: ubuntu}", 1)+delivery)
	p.render(0)
	s := p.serve()
	pointers := p.files("out/pointers")
	for pointer := range pointers {
		for other := range pointers {
			path := "/config/" + strings.Split(other, ".")[0]
			if other != pointer {
				s.want(403, "GET", path, p.token(pointer), "")
			} else if s.want(200, "GET", path, p.token(pointer), "") != p.read("out/machines/"+pointer) {
				t.Errorf("%s is not its file", path)
			}
		}
	}
	worker := p.token("w0.ign")
	member := p.token("e1.ign")
	if s.want(200, "GET", "/config/etcd?etcd_index=1", member, ignitionAccept) != p.read("out/machines/e1.ign") {
		t.Error("etcd_index=1 is not the second member's config")
	}
	if s.want(200, "HEAD", "/config/w0", worker, "") != "" {
		t.Error("HEAD got a body")
	}
	s.want(403, "GET", "/config/etcd?etcd_index=0", member, "")
	s.want(404, "GET", "/config/etcd?etcd_index=3", member, "")
	s.want(400, "GET", "/config/etcd?etcd_index=-1", member, "")
	s.want(401, "GET", "/config/w0?token="+worker, "", "")
	s.want(403, "GET", "/config/"+worker, worker, "")
	s.want(404, "GET", "/config/../auth/kubeconfig", worker, "")
	s.want(405, "POST", "/config/w0", worker, "")
	s.want(406, "GET", "/config/w0", worker, strings.Replace(ignitionAccept, "3.5.0", "3.3.0", 1))
	s.want(406, "GET", "/config/w0", worker, "text/html")
	s.want(406, "GET", "/config/batch", p.token("batch.yaml"), ignitionAccept)
	s.want(200, "GET", "/healthz", "", "")

	for _, pointer := range []string{"w0.ign", "batch.yaml"} {
		p.check(os.RemoveAll(p.path("host")))
		p.write("pointer", strings.Replace(pointers[pointer], "https://127.0.0.1:22623", s.url, 1))
		wantIn(t, p.install(0, p.path("pointer")), strings.Split(pointer, ".")[0]+" of the cluster demo")
	}
	log := s.stop()
	wantIn(t, log, " w0 200\n", " m0 403\n", "127.0.0.1:")
	if strings.Contains(log, worker) {
		t.Error("a token is in the log")
	}
}

func TestWhatWillPassIsA503(t *testing.T) {
	p := newProject(t, single+delivery)
	later := newProject(t, several+delivery)
	s := p.serve()
	defer s.stop()
	s.want(503, "GET", "/config/m0", "anything", "")
	s.want(503, "GET", "/healthz", "", "")
	p.render(0)
	s.want(200, "GET", "/config/m0", p.token("m0.ign"), "")

	later.render(0, "--secrets", p.path("out/secrets"))
	worker := later.token("w0.ign")
	pointer := p.read("out/pointers/m0.ign")
	s.want(503, "GET", "/config/w0", worker, "")
	p.check(os.Remove(p.path("out/SHA256SUMS")))
	s.want(503, "GET", "/config/m0", p.token("m0.ign"), "")
	p.write("cluster.yaml", several+delivery)
	p.render(0, "--allow", "etcd-members")
	s.want(200, "GET", "/config/w0", worker, "")
	if p.read("out/pointers/m0.ign") != pointer {
		t.Error("the pointer changed with its target")
	}
}

func TestServeRefusesAnOutputThatItCanNeverServe(t *testing.T) {
	p := newProject(t, single)
	p.render(0)
	_, messages := p.run(2, "", "serve", "--assets", p.path("out"), "--listen", "127.0.0.1:0")
	wantIn(t, messages, "set delivery.url")
}
