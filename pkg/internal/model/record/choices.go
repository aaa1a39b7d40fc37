package record

// Hosting is what keeps the control plane's pods running.
type Hosting string

// The control plane runs as DaemonSets, or as static pods on each control-plane node.
const (
	SelfHosted Hosting = "self-hosted"
	Static     Hosting = "static"
)

func (Hosting) Choices() []string { return []string{string(SelfHosted), string(Static)} }

// KeyAlgorithm is the kind and size of new keys.
type KeyAlgorithm string

// The key algorithms.
const (
	ECDSAP256 KeyAlgorithm = "ecdsa-p256"
	RSA2048   KeyAlgorithm = "rsa-2048"
	RSA4096   KeyAlgorithm = "rsa-4096"
)

func (KeyAlgorithm) Choices() []string {
	return []string{string(ECDSAP256), string(RSA2048), string(RSA4096)}
}
