package deploy_test

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/sshkeys/sshkeystest"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/operate/apply"
)

const (
	version       = "1.0.0"
	endpoint      = "api.example.test"
	clusterCA     = "the cluster's CA"
	kubeletUnit   = "kubelet.service"
	bootstrapUnit = "render-bootstrap.service"
	networkFile   = "/etc/systemd/network/05-render.network"

	// broken, in a unit or in the settings of a program, makes that crash.
	broken = "broken"
	// locksOut, in any file, leaves no way into the machine once it takes effect.
	locksOut = "locks out"
)

// site is what a cluster.yaml would say. Its outputs have just enough in them for the fleet to act on.
type site struct {
	kubernetes   string
	serviceRange string
	// etcd is the tag of its image. If empty, the tag follows kubernetes.
	etcd string
	// hosting is only what the nodes are told. The fleet runs static pods either way.
	hosting record.Hosting
	// greeting is in an object, and on no machine.
	greeting string
	specs    []*spec
}

// spec is one machine of a site. Its name gives its role: cp1 is of the control plane, e1 a dedicated member of etcd,
// w1 a worker, and u1 a worker that boots its pool's config.
type spec struct {
	name, pool   string
	arch         string
	address      netip.Addr
	member, join bool
	// kubelet is one setting of the kubelet's, and flags has one for each static pod.
	kubelet      string
	flags        map[string]string
	labels       []string
	taints       []corev1.Taint
	files, units map[string]string
	// keys has a letter for each SSH key.
	keys string
}

func (s *spec) is(kind string) bool { return strings.HasPrefix(s.name, kind) }

// configName is the name of its file in machines/.
func (s *spec) configName() string {
	if s.is("u") {
		return s.pool
	}
	return s.name
}

func (s *spec) node() record.Node {
	if s.is("u") {
		return record.Node{Name: s.pool}
	}
	return record.Node{Name: s.name, Addresses: []netip.Addr{s.address}, Join: s.join}
}

func newSite(names string) *site {
	s := &site{kubernetes: "1.33.5", serviceRange: "10.96.0.0/16"}
	for name := range strings.FieldsSeq(names) {
		s.add(name)
	}
	return s
}

// add takes the machines in the order of their roles, dedicated etcd first.
func (s *site) add(name string) *spec {
	added := &spec{
		name:    name,
		arch:    "amd64",
		address: netip.AddrFrom4([4]byte{192, 0, 2, byte(10*strings.IndexByte("ecwu", name[0])) + name[len(name)-1]}),
		flags:   map[string]string{},
		files:   map[string]string{},
		units:   map[string]string{},
		keys:    "a",
	}
	switch {
	case added.is("w"):
		added.pool = "general"
	case added.is("u"):
		added.pool = "spot"
	default:
		added.member = added.is("e") || len(s.all("e")) == 0
	}
	s.specs = append(s.specs, added)
	return added
}

// all returns the machines whose names start with prefix.
func (s *site) all(prefix string) []*spec {
	return slices.DeleteFunc(slices.Clone(s.specs), func(m *spec) bool { return !m.is(prefix) })
}

func (s *site) one(name string) *spec { return s.all(name)[0] }

func (s *site) remove(prefix string) {
	s.specs = slices.DeleteFunc(s.specs, func(m *spec) bool { return m.is(prefix) })
}

func (s *site) setKubelet(prefix, value string) {
	for _, m := range s.all(prefix) {
		m.kubelet = value
	}
}

func (s *site) setFlag(program, value string) {
	for _, m := range s.specs {
		m.flags[program] = value
	}
}

func (s *site) setFile(prefix, name, contents string) {
	for _, m := range s.all(prefix) {
		m.files[name] = contents
	}
}

func (s *site) record() record.Record {
	rec := record.Record{
		Name:          "demo",
		Renderer:      version,
		Kubernetes:    s.kubernetes,
		Hosting:       record.Static,
		Endpoint:      record.Endpoint{Host: endpoint, Port: record.APIServerPort},
		PodNetwork:    true,
		ServiceCIDR:   []netip.Prefix{netip.MustParsePrefix(s.serviceRange)},
		ClusterDomain: "cluster.local",
		CertLifetime:  record.Duration(1000 * 3600 * 1e9),
	}
	for _, m := range s.specs {
		if m.member {
			rec.Etcd = append(rec.Etcd, m.node())
		}
		if m.is("cp") {
			rec.ControlPlaneNodes = append(rec.ControlPlaneNodes, m.node())
		}
		if m.pool == "" {
			continue
		}
		i := slices.IndexFunc(rec.Pools, func(pool record.Pool) bool { return pool.Name == m.pool })
		if i < 0 {
			i = len(rec.Pools)
			rec.Pools = append(rec.Pools, record.Pool{Name: m.pool})
		}
		if m.is("w") {
			rec.Pools[i].Nodes = append(rec.Pools[i].Nodes, m.node())
		}
	}
	return rec
}

func toYAML[T any](value T) []byte {
	text, err := yaml.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

func (s *site) config(m *spec) *machine.Machine {
	config := &machine.Machine{Users: []machine.User{{Name: "core", SSHKeys: sshkeystest.Keys(m.keys)}}}
	addFile := func(name, contents string) {
		config.Files = append(config.Files, machine.File{Path: name, Mode: 0o644, Data: []byte(contents)})
	}
	addUnit := func(name, command string) {
		contents := "[Service]\nExecStart=" + command + "\n"
		config.Units = append(config.Units, machine.Unit{Name: name, Contents: contents, Enabled: new(true)})
	}
	addPod := func(name string) {
		addFile(path.Join(paths.StaticPods, staticpod.FileName(name)), s.staticPod(name, m.flags[name]))
	}

	identity := record.Identity{Cluster: "demo", Node: m.node(), Kubernetes: s.kubernetes, Etcd: m.member}
	role := record.PoolLabel + "=" + m.pool
	if m.member {
		addPod(staticpod.Etcd)
	}
	if m.is("cp") {
		identity.Hosting = cmp.Or(s.hosting, record.Static)
		role = record.ControlPlaneLabel + "="
		for _, name := range staticpod.Plane {
			addPod(name)
		}
		addUnit("render-extract.service", "docker run --volume /opt/bin:/out renderer extract --to /out/render")
	}
	if m == s.all("cp")[0] && !m.join {
		addUnit(bootstrapUnit, "/opt/bin/render start")
	}
	addFile(paths.IdentityFile, string(toYAML(identity)))
	addFile(paths.ClusterCA, clusterCA)
	addFile("/etc/flatcar/update.conf", "")
	addFile(paths.KubeletConfig, fmt.Sprintf("setting: %q\nregisterWithTaints:\n%s", m.kubelet, listOf(m.taints)))
	addUnit("kubelet-download.service", "curl https://example.test/v"+s.kubernetes+"/bin/linux/"+m.arch+"/kubelet")
	labels := strings.Join(append([]string{role}, m.labels...), ",")
	addUnit(kubeletUnit, "/opt/bin/kubelet --config="+paths.KubeletConfig+" "+machine.LabelsFlag+labels)
	for name, contents := range m.files {
		addFile(name, contents)
	}
	for name, command := range m.units {
		addUnit(name, command)
		if machine.HoldsDisk(name) { // its mount starts it
			config.Unit(name).Enabled = nil
		}
	}
	config.AddInventory()
	config.Sort()
	return config
}

func listOf(taints []corev1.Taint) []byte {
	if len(taints) == 0 {
		return nil
	}
	return toYAML(taints)
}

func (s *site) staticPod(name, flag string) string {
	tag := s.kubernetes
	if name == staticpod.Etcd {
		tag = cmp.Or(s.etcd, tag)
	}
	return fmt.Sprintf(`metadata: {name: %[1]s}
spec:
  containers: [{name: %[1]s, image: "%[1]s:%s", args: [%q], volumeMounts: [{name: own, mountPath: /etc/%[1]s}]}]
  volumes: [{name: own, hostPath: {path: /etc/%[1]s}}]
`, name, tag, cmp.Or(flag, "--v=0"))
}

func configMap(name string, data map[string]string) asset.File {
	return asset.File{Data: toYAML(corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceSystem},
		Data:       data,
	})}
}

func (s *site) render(t *testing.T, dir string) *apply.Assets {
	t.Helper()
	files := asset.Set{}
	files[asset.Record] = configMap(record.ConfigMapName, map[string]string{record.DataKey: string(toYAML(s.record()))})
	files[asset.Manifests+"/greeting.yaml"] = configMap("greeting", map[string]string{"text": s.greeting})
	ca := path.Join(asset.TLS, string(pki.APIServer), pki.KubernetesCA.Cert())
	files[ca] = asset.File{Data: []byte(clusterCA)}
	flatcar := machine.System(machine.Flatcar)
	for _, m := range s.specs {
		text, err := flatcar.EncodeUnchecked(s.config(m))
		check(t, err)
		files[path.Join(asset.Machines, flatcar.FileName(m.configName()))] = asset.File{Data: text}
	}
	assets, err := apply.NewAssets(dir, files)
	check(t, err)
	return assets
}
