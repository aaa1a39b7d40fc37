package config

import (
	"net/netip"
	"slices"

	"github.com/renderer/renderer/pkg/internal/diag"
)

// Delivery is where machines fetch their full config.
type Delivery struct {
	URL BaseURL `json:"url,omitzero"`
	// FirstMaster has the first master run `render serve`.
	FirstMaster bool `json:"firstMaster,omitzero"`
}

var takenPorts = []string{"22", "2379", "2380", "2381", "6443", "8471", "10248", "10249", "10250", "10256", "10257", "10259"}

func (d Delivery) check(r diag.Report, masters []Node) {
	if d.URL == "" {
		if d.FirstMaster {
			r.At("url").Errorf("required: the URL at which machines reach the first master, such as https://192.0.2.10:22623")
		}
		return
	}
	u := d.URL.Parsed()
	if _, err := parseHost(u.Hostname()); err != nil || u.Scheme != "https" || u.Path != "" {
		r.At("url").Errorf("expected https, a host and optionally a port, such as https://config.example.com:22623; node configs hold secrets")
	}
	if !d.FirstMaster || len(masters) == 0 {
		return
	}
	if slices.Contains(takenPorts, u.Port()) {
		r.At("url").Errorf("a master uses port %s for something else; take another, such as 22623", u.Port())
	}
	if ip, err := netip.ParseAddr(d.Host()); err == nil && !masters[0].has(ip) {
		r.At("url").Warnf("%s is not the address of %s, which serves; something has to forward to it", ip, masters[0].Name)
	}
}

// Host returns the name or address that the server's certificate needs, or "".
func (d Delivery) Host() string {
	host, _ := parseHost(d.URL.Parsed().Hostname()) // check has reported any error
	return host
}
