package config

import (
	"errors"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Etcd is the cluster's store: on the control-plane nodes, on nodes of its own, or external.
type Etcd struct {
	Machine
	Nodes     []Node         `json:"nodes,omitzero" doc:"Dedicated etcd nodes, each with an address. The machine settings under etcd apply to them"`
	External  *ExternalEtcd  `json:"external,omitzero" doc:"An existing etcd cluster that you run yourself"`
	ExtraArgs []cmdline.Flag `json:"extraArgs,omitzero" doc:"Flags for etcd, each --name=value"`
	Disk      string         `json:"disk,omitzero" doc:"The device on which each member keeps its data. It is formatted if it is blank"`
	Backup    *Backup        `json:"backup,omitzero" doc:"Have each member take regular snapshots. Write {} to turn that on with the defaults"`
}

// MaxObject returns the most bytes that one object may take. Where etcd's default of 1.5 MiB may have been raised,
// the limit is that of the API server's client.
func (e Etcd) MaxObject() int {
	setsLimit := func(f cmdline.Flag) bool { return strings.HasPrefix(string(f), "--max-request-bytes=") }
	if e.External != nil || slices.ContainsFunc(e.ExtraArgs, setsLimit) {
		return 2 << 20
	}
	return 3 << 19
}

// ExternalEtcd is an etcd that the user runs, and the API servers' credentials for it.
type ExternalEtcd struct {
	Endpoints []BaseURL `json:"endpoints" need:"" doc:"The members' https URLs"`
	CA        *Text     `json:"ca" need:"" doc:"The CA of the members' certificates, in PEM"`
	Cert      *Text     `json:"cert" need:"" doc:"The API servers' client certificate, in PEM"`
	Key       *Text     `json:"key" need:"" doc:"The key of that certificate, in PEM"`
}

// Backup is snapshots that each member takes of itself.
type Backup struct {
	Every record.Duration `json:"every" doc:"The time between snapshots. Default: 6h"`
	Keep  int             `json:"keep" doc:"How many snapshots to keep. Default: 8"`
}

// Stacked reports whether etcd runs on the control-plane nodes.
func (e Etcd) Stacked() bool { return len(e.Nodes) == 0 && e.External == nil }

func (e *Etcd) setDefaults(r diag.Report) {
	if e.Backup == nil {
		return
	}
	setDefault(&e.Backup.Every, record.Duration(6*time.Hour))
	if !r.At("backup", "keep").Written() {
		e.Backup.Keep = 8
	}
}

var devicePath = regexp.MustCompile(`^/dev/[\w.:+=@/-]+$`)

func (c *Config) checkEtcd(root diag.Report) {
	e := c.Etcd
	r := root.At("etcd")
	checkProbed(r.At("extraArgs"), e.ExtraArgs, "listen-metrics-urls",
		"http://127.0.0.1:2381", "http://0.0.0.0:2381", "http://[::]:2381")
	e.check(r)
	checkAddressed(e.Nodes)
	if len(e.Nodes) == 0 && !reflect.ValueOf(e.Machine).IsZero() {
		r.Errorf("machine settings here are for etcd.nodes, and there are none; " +
			"for etcd on the control-plane nodes, put them in controlPlane")
	}
	c.checkMemberKeys(r.At("disk"))
	if r.At("backup").Blank() {
		r.At("backup").Errorf("this would take no backups; write `backup: {}` for the defaults, or remove the key")
	}
	if e.Backup != nil && e.Backup.Keep < 1 {
		r.At("backup", "keep").Errorf("got %d, expected at least 1", e.Backup.Keep)
	}
	if e.External != nil {
		e.checkExternal(r)
		return
	}
	at := r.At("nodes")
	if e.Stacked() {
		at = root.At("controlPlane", "nodes")
	}
	if n := len(c.members()); n > 0 && n%2 == 0 {
		c.WaivableErrorf(at, EvenEtcd, "%d etcd members survive no more failures than %d do; use %[2]d or %d nodes",
			n, n-1, n+1)
	}
}

func (c *Config) members() []Node {
	if c.Etcd.Stacked() {
		return c.ControlPlane.Nodes
	}
	return c.Etcd.Nodes
}

// checkMemberKeys checks etcd.disk, which is at r, and the keys of a node that only a member of etcd may have.
func (c *Config) checkMemberKeys(r diag.Report) {
	checkDevice(r, c.Etcd.Disk)
	members := map[string]bool{}
	for _, m := range c.members() {
		members[m.Name] = true
	}
	sharing := 0 // the members that use etcd.disk
	for _, node := range c.nodes() {
		checkDevice(node.Source.At("etcdDisk"), node.EtcdDisk)
		isMember := members[node.Name]
		canJoin := isMember && len(members) > 1
		if node.Join && !canJoin {
			node.Source.At("join").Errorf("this is for one of several members of etcd")
		}
		switch {
		case isMember && node.EtcdDisk == "":
			sharing++
		case !isMember && node.EtcdDisk != "":
			node.Source.At("etcdDisk").Errorf("this is etcd's disk, and %s is not a member", node.Name)
		}
	}
	namesOneDisk := strings.HasPrefix(c.Etcd.Disk, "/dev/disk/by-id/") ||
		strings.HasPrefix(c.Etcd.Disk, "/dev/disk/by-uuid/")
	if sharing > 1 && namesOneDisk {
		r.Warnf("such a path usually names one physical disk, and %d members use it; "+
			"take one under by-path, or give each node its own disk", sharing)
	}
}

func checkDevice(r diag.Report, disk string) {
	isDevice := devicePath.MatchString(disk) && path.Clean(disk) == disk
	if disk != "" && !isDevice {
		r.Errorf("got %q, expected a device, such as /dev/disk/by-path/pci-0000:00:1f.2-ata-2", disk)
	}
}

func (e Etcd) checkExternal(r diag.Report) {
	for _, key := range []string{"nodes", "extraArgs", "disk", "backup"} {
		if r.At(key).Written() {
			r.At(key).Errorf("this is for an etcd that the renderer sets up, and etcd.external is one that you run")
		}
	}
	e.External.check(r.At("external"))
}

func (x ExternalEtcd) check(r diag.Report) {
	if len(x.Endpoints) == 0 {
		r.At("endpoints").Errorf("required: the members' URLs, such as https://192.0.2.5:2379")
	}
	for i, endpoint := range x.Endpoints {
		u := endpoint.Parsed()
		valid := u.Scheme == "https" && u.Port() != "" && u.Path == ""
		if !valid {
			r.At("endpoints").Index(i).Errorf("expected https, a host and a port, such as https://192.0.2.5:2379")
		}
	}
	checkTrusted(r.At("ca"), x.CA)
	certs, err := readCertificates(x.Cert)
	r.At("cert").Add(err)
	warnOfExpiry(r.At("cert"), certs[:min(len(certs), 1)])
	switch {
	case x.Key == nil:
		r.At("key").Add(errRequired)
	case x.Key.known:
		key, err := pki.ParseKey(x.Key.Decoded())
		if errors.Is(err, pki.ErrEncryptedKey) {
			r.At("key").Errorf("the key is encrypted, and the API server has no way to be given its password")
			return
		}
		if len(certs) == 0 {
			return
		}
		if err != nil || !(pki.Pair{Cert: certs[0], Key: key}).Matches() {
			const message = "this is not the key of cert, in PEM; to name a file, write {secretFile: PATH}"
			r.At("key").Add(explainPEM(x.Key, message))
		}
	}
}
