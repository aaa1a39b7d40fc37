package config

import (
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/base/dnsname"
	"github.com/renderer/renderer/pkg/internal/build/platform"
)

// Delivery is where machines fetch their full config.
type Delivery struct {
	URL               DeliveryURL `json:"url,omitzero" doc:"The https URL at which machines reach render serve. On AWS it may be a directory in a private bucket, such as s3://bucket/directory"`
	ServedByFirstNode bool        `json:"firstMaster,omitzero" doc:"Run render serve on the first control-plane node"`
}

// DeliveryURL is the URL of `render serve`, or of a directory in a bucket.
type DeliveryURL string

var bucketURL = regexp.MustCompile(`^s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](/[\w.=-]+)*$`)

func (d *DeliveryURL) UnmarshalText(text []byte) error {
	*d = DeliveryURL(strings.TrimRight(string(text), "/"))
	if !d.IsBucket() {
		return (*BaseURL)(d).UnmarshalText(text)
	}
	if !bucketURL.MatchString(string(*d)) {
		return errors.New("expected a bucket's name, and optionally a directory of letters, digits and ._=-, " +
			"such as s3://my-node-configs/prod")
	}
	return nil
}

// IsBucket reports whether the URL is in an object store.
func (d DeliveryURL) IsBucket() bool { return strings.HasPrefix(string(d), "s3:") }

// Parsed returns the URL's parts. They are empty if the URL is not set.
func (d DeliveryURL) Parsed() *url.URL { return BaseURL(d).Parsed() }

// takenPorts are used on a control-plane node by SSH, etcd, Kubernetes and the renderer's own programs.
var takenPorts = []string{
	"22", "2379", "2380", "2381", "6443", "8471", "10248", "10249", "10250", "10256", "10257", "10259",
}

func (d Delivery) check(r diag.Report, c *Config) {
	nodes := c.ControlPlane.Nodes
	if d.URL.IsBucket() {
		d.checkBucket(r, c.Platform.Traits())
		return
	}
	if d.URL == "" {
		if d.ServedByFirstNode {
			r.At("url").Errorf("required: the URL at which machines reach the first control-plane node, " +
				"such as https://192.0.2.10:22623")
		}
		return
	}
	u := d.URL.Parsed()
	_, err := dnsname.ParseHost(u.Hostname())
	valid := err == nil && u.Scheme == "https" && u.Path == ""
	if !valid {
		r.At("url").Errorf("expected https, a host and optionally a port, such as https://config.example.com:22623; " +
			"node configs hold secrets")
	}
	if isOwnHost(d.Host()) && !d.ServedByFirstNode { // a warning, since something there may forward it
		r.At("url").Warnf("to a machine that boots, %s is that machine itself, where nothing serves its config; "+
			"give an address at which machines reach `render serve`", d.Host())
	}
	if !d.ServedByFirstNode || len(nodes) == 0 {
		return
	}
	if slices.Contains(takenPorts, u.Port()) {
		r.At("url").Errorf("a control-plane node uses port %s for something else; take another, such as 22623",
			u.Port())
	}
	ip, err := netip.ParseAddr(d.Host())
	switch {
	case err != nil || nodes[0].has(ip):
	case c.API.hasVIP(d.Host()):
		r.At("url").Errorf("%s is the virtual IP, which comes and goes, and only %s serves node configs; "+
			"give that node's own address", ip, nodes[0].Name)
	default:
		r.At("url").Warnf("%s is not the address of %s, which runs the server; something has to forward to it",
			ip, nodes[0].Name)
	}
}

// isOwnHost reports whether a host is, to any machine, that machine.
func isOwnHost(host string) bool {
	ip, _ := netip.ParseAddr(host) // a name gives the zero value, which is neither
	return ip.IsLoopback() || ip.IsUnspecified() || host == "localhost" || strings.HasSuffix(host, ".localhost")
}

func (d Delivery) checkBucket(r diag.Report, traits platform.Traits) {
	if traits.Bucket != d.URL.Parsed().Scheme {
		r.At("url").Errorf("a machine on %s has no identity with which to read a private bucket; "+
			"use `render serve`, at an https URL", traits.Name)
	}
	if d.ServedByFirstNode {
		r.At("firstMaster").Errorf("this is for an https URL; a bucket needs no server")
	}
}

// Host returns the name or address that the server's certificate needs, or "".
func (d Delivery) Host() string {
	if d.URL.IsBucket() {
		return ""
	}
	host, _ := dnsname.ParseHost(d.URL.Parsed().Hostname()) // check has reported any error
	return host
}
