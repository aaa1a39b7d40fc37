package lab

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

// The lab's network has documentation addresses. Its gateway is the test itself, and leads nowhere.
const (
	bridge     = "lab"
	gateway4   = "192.0.2.1"
	gateway6   = "2001:db8::1"
	mirrorHost = "files.test"
	// Endpoint is the address of the load balancer.
	Endpoint = gateway4
	// OtherEndpoint is a second address of the gateway, for a cluster to move to.
	OtherEndpoint = "192.0.2.2"
)

// Address returns the IPv4 address of the machine with this number.
func Address(number int) string { return fmt.Sprint("192.0.2.", number) }

// Address6 returns its IPv6 address.
func Address6(number int) string { return fmt.Sprint("2001:db8::", number) }

func (l *Lab) ip(commands ...string) {
	for _, command := range commands {
		sandbox.Run(l.t, "ip", strings.Fields(command)...)
	}
}

func (l *Lab) makeNetwork() {
	l.ip(
		"link add "+bridge+" address 02:00:00:00:00:01 type bridge",
		"address add "+gateway4+"/24 dev "+bridge,
		"address add "+OtherEndpoint+"/24 dev "+bridge,
		"address add "+gateway6+"/64 dev "+bridge+" nodad",
		"link set "+bridge+" up",
	)
}

// serveDownloads serves the kubelet and the CNI plugins, in place of the sites that they come from.
func (l *Lab) serveDownloads(releases []tools.Release) {
	plugins := map[string][]byte{}
	for _, name := range []string{"bridge", "host-local", "loopback", "portmap"} {
		plugins[name] = read(l.t, filepath.Join(l.root, "usr/lib/cni", name))
	}
	var archive bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed) // the level is valid
	_, err := compressor.Write(tarOf(l.t, plugins))
	tools.Check(l.t, err)
	tools.Check(l.t, compressor.Close())

	mux := http.NewServeMux()
	serve := func(dir, pattern string, data []byte) {
		sum := sha256.Sum256(data)
		mux.HandleFunc(dir, func(w http.ResponseWriter, r *http.Request) {
			name, wantsSum := strings.CutSuffix(path.Base(r.URL.Path), ".sha256")
			matches, _ := path.Match(pattern, name)
			switch {
			case !matches:
				http.NotFound(w, r)
			case wantsSum:
				_, _ = fmt.Fprintf(w, "%x", sum)
			default:
				_, _ = w.Write(data)
			}
		})
	}
	for _, r := range releases {
		serve("/v"+r.Kubernetes+"/bin/linux/amd64/", "kubelet", read(l.t, r.Program(l.t, "kubelet")))
	}
	serve("/containernetworking/plugins/releases/download/", "cni-plugins-linux-amd64-*.tgz", archive.Bytes())
	l.downloads = mux
	listener := l.listen(gateway4, "8080")
	go func() { _ = http.Serve(listener, mux) }()
}

// Proxy runs an HTTP proxy on port 3128 of Endpoint. It answers for the download mirror,
// and dials nothing. The result tells which user and password came with the requests for a host.
func (l *Lab) Proxy() (credentials func(host string) string) {
	var seen sync.Map
	listener := l.listen(Endpoint, "3128")
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			encoded := strings.TrimPrefix(r.Header.Get("Proxy-Authorization"), "Basic ")
			account, _ := base64.StdEncoding.DecodeString(encoded)
			seen.Store(r.URL.Hostname(), string(account))
			if r.URL.Hostname() == mirrorHost {
				l.downloads.ServeHTTP(w, r)
			} else {
				w.WriteHeader(http.StatusBadGateway)
			}
		}))
	}()
	return func(host string) string {
		account, _ := seen.Load(host)
		return fmt.Sprint(account)
	}
}

func (l *Lab) listen(address, port string) net.Listener {
	listener, err := net.Listen("tcp", net.JoinHostPort(address, port))
	tools.Check(l.t, err)
	l.t.Cleanup(func() { _ = listener.Close() })
	return listener
}
