package cli_test

import (
	"slices"
	"strings"
)

// keyEffect says what it does to give a key another value, in one of effectBases.
type keyEffect struct{ key, base, value, effect string }

// The outcomes besides the effects.
const (
	refused = "a render refuses it"
	unseen  = "the output stays the same"
)

const (
	someSSHKey   = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f a"
	otherUUID    = "11111111-89ab-cdef-0123-456789abcdef"
	quietPolicy  = `"{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}"`
	someChecksum = "{amd64: a123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef}"
	someArchive  = "{amd64: {url: 'https://files.example.com/r.tar', sha256: " + archiveSum + "}}"
)

var effectBases = map[string]string{
	"link":     linkBase,
	"hardware": machineBase,
	"security": securityBase,
	"metal": head + `api: {endpoint: api.example.com}
controlPlane:
  nodes: [{name: m0, address: 192.0.2.10/24}]
  apiServer:
    oidc: {issuerURL: "https://id.example.com", clientID: a}
    audit: {enabled: true}
etcd:
  nodes: [{name: e0, address: 192.0.2.5/24}]
  backup: {every: 2h}
pools: [{name: workers, nodes: [{name: w0, address: 192.0.2.20/24}]}]
pki: {ca: {cert: {file: one.crt}, key: {file: one.key}}}
images: {credentials: [{registry: registry.example.com, username: a, password: b}]}
proxy: {https: "http://proxy.example.com:3128"}
delivery: {url: "https://config.example.com"}
machineDefaults:
  interface: eth0
  gateway: 192.0.2.1
  dns: 192.0.2.1
  updates: {reboot: "03:00"}
  files: [{path: /etc/a, contents: a}]
  units:
    - name: a.service
      enabled: true
      contents: "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n"
      dropins: [{name: a.conf, contents: "[Service]\nNice=1\n"}]
`,
	"addon":   single + "addons: [{path: bare.yaml, namespace: shop}]",
	"pinned":  strings.Replace(single, "1.34", "1.34.3", 1),
	"stacked": several + "machineDefaults: {units: [{name: a.service, mask: false}]}",
	"external": single + `network: {provider: none}
etcd:
  external:
    endpoints: ["https://etcd.example.com:2379"]
    ca: {file: one.crt}
    cert: {file: one.crt}
    key: {file: one.key}
`,
	"libvirt": single + "platform: {libvirt: {}}\nmachineDefaults: {libvirt: {image: /a.qcow2}}",
	"aws": onAWS + `    spot: true
    dataDisks: [{size: 40Gi}]
pools: [{name: a, replicas: 5}]
`,
	"azure": onAzure + `    spot: true
    dataDisks: [{size: 40Gi}]
pools: [{name: a, autoscale: {min: 1, max: 5, cpus: 2, memory: 8Gi}}]
`,
}

// keyEffects has a row for each key of the schema.
var keyEffects = slices.Concat(
	clusterEffects, securityEffects, machineEffects, linkEffects, poolEffects, platformEffects, metricsEffects,
)

var clusterEffects = []keyEffect{
	{"apiVersion", "metal", "renderer/v2", refused},
	{"kind", "metal", "Other", refused},
	{"extends", "metal", "[base.yaml]", "install"},
	{"name", "metal", "other", "break"},
	{"kubernetes", "metal", `"1.35"`, "install"},
	{"allow", "metal", "[even-etcd]", "none"},
	{"sshKeys", "metal", someSSHKey, "install"},
	{"overlays", "metal", "[dns]", "apply"},
	{"addons[].path", "addon", "other.yaml", "apply"},
	{"addons[].namespace", "addon", "default", "apply"},
	{"addons[].createNamespace", "addon", "true", "apply"},
	{"addons[].manage", "addon", "once", "apply"},
	{"trustedCAs", "metal", "[{file: two.crt}]", "install"},

	{"api.endpoint", "metal", "new.example.com", "break"},
	{"api.vip", "metal", "192.0.2.9", "apply"},
	{"api.extraSANs", "metal", "[more.example.com]", "apply"},

	{"network.provider", "metal", "none", "break"},
	{"network.podCIDR", "metal", "10.4.0.0/16", "break"},
	{"network.serviceCIDR", "metal", "10.5.0.0/16", "break"},
	{"network.nodeMask", "metal", "23", "apply"},
	{"network.clusterDomain", "metal", "other.local", "break"},
	{"network.mtu", "metal", "1400", "reboot"},
	{"network.kubeProxy", "metal", "nftables", "apply"},
	{"network.kubeProxySettings", "metal", "{conntrack: {maxPerCore: 0}}", "apply"},
	{"network.manifests", "external", "[addon.yaml]", "apply"},

	{"controlPlane.nodes[].name", "metal", "m9", "destroy"},
	{"controlPlane.nodes[].address", "metal", "192.0.2.19/24", "reboot"},
	{"controlPlane.nodes[].etcdDisk", "stacked", "/dev/sdb", "break"},
	{"controlPlane.nodes[].join", "stacked", "true", "install"},
	{"controlPlane.nodes[].kubelet", "metal", "{maxPods: 50}", "install"},
	{"controlPlane.kubelet", "metal", "{maxPods: 50}", "install"},
	{"controlPlane.hosting", "metal", "static", "break"},
	{"controlPlane.bootstrap", "metal", "bootkube", "install"},
	{"controlPlane.featureGates", "metal", "{AllBeta: true}", "apply"},
	{"controlPlane.apiServer.extraArgs", "metal", "[--v=2]", "apply"},
	{"controlPlane.apiServer.oidc.issuerURL", "metal", "https://other.example.com", "apply"},
	{"controlPlane.apiServer.oidc.clientID", "metal", "other", "apply"},
	{"controlPlane.apiServer.oidc.usernameClaim", "metal", "email", "apply"},
	{"controlPlane.apiServer.oidc.usernamePrefix", "metal", "oidc-", "apply"},
	{"controlPlane.apiServer.oidc.groupsClaim", "metal", "groups", "apply"},
	{"controlPlane.apiServer.oidc.groupsPrefix", "metal", "oidc-", "apply"},
	{"controlPlane.apiServer.oidc.ca", "metal", "{file: two.crt}", "install"},
	{"controlPlane.apiServer.audit.enabled", "metal", "false", "install"},
	{"controlPlane.apiServer.audit.policy", "metal", quietPolicy, "install"},
	{"controlPlane.controllerManager.extraArgs", "metal", "[--v=2]", "apply"},
	{"controlPlane.scheduler.extraArgs", "metal", "[--v=2]", "apply"},

	{"etcd.nodes[].name", "metal", "e9", "break"},
	{"etcd.nodes[].address", "metal", "192.0.2.9/24", "break"},
	{"etcd.nodes[].etcdDisk", "metal", "/dev/sdb", "break"},
	{"etcd.nodes[].join", "metal", "true", refused},
	{"etcd.nodes[].kubelet", "metal", "{maxPods: 50}", "install"},
	{"etcd.kubelet", "metal", "{maxPods: 50}", "install"},
	{"etcd.external.endpoints", "external", `["https://other.example.com:2379"]`, "apply"},
	{"etcd.external.ca", "external", "{file: one-twice.crt}", "install"},
	{"etcd.external.cert", "external", "{file: one-twice.crt}", "install"},
	{"etcd.external.key", "external", "{file: one-saved-again.key}", "install"},
	{"etcd.extraArgs", "metal", "[--snapshot-count=5000]", "install"},
	{"etcd.disk", "metal", "/dev/sdb", "break"},
	{"etcd.backup.every", "metal", "1h", "install"},
	{"etcd.backup.keep", "metal", "3", "install"},

	{"pki.keyAlgorithm", "external", "rsa-2048", "install"},
	{"pki.certLifetime", "metal", "90d", "install"},
	{"pki.ca.cert", "metal", "{file: two.crt}", refused},
	{"pki.ca.key", "metal", "{file: two.key}", refused},
	{"pki.adminGeneration", "metal", "1", "apply"},

	{"images.mirror", "metal", "registry.example.com", "install"},
	{"images.renderer", "metal", "registry.example.com/renderer", "install"},
	{"images.bootkube", "metal", "registry.example.com/bootkube:v0.14.0", "install"},
	{"images.credentials[].registry", "metal", "other.example.com", "install"},
	{"images.credentials[].username", "metal", "other", "install"},
	{"images.credentials[].password", "metal", "other", "install"},
	{"downloads.mirror", "metal", "https://files.example.com", "install"},
	{"downloads.renderer", "metal", someArchive, "install"},
	{"downloads.sha256.kubelet", "pinned", someChecksum, "install"},
	{"downloads.sha256.cniPlugins", "metal", someChecksum, "install"},
	{"proxy.http", "metal", "http://other.example.com:3128", "install"},
	{"proxy.https", "metal", "http://other.example.com:3128", "install"},
	{"proxy.noProxy", "metal", "[.example.com]", "install"},
	{"delivery.url", "stacked", "https://other.example.com", "install"},
	{"delivery.firstMaster", "metal", "true", "install"},
}
