package install

import (
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/machine"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/staticpod"
	"github.com/renderer/renderer/pkg/internal/node/controlplane"
)

// encryptionBreaks is for a static API server, which an install replaces. A self-hosted one changes by an apply.
func (in Installer) encryptionBreaks(m *machine.Machine) []change.Breakage {
	name := controlplane.Running.File(staticpod.APIServer)
	current, _ := in.Host.ReadFile(name) // most nodes have none
	wanted := m.File(name)
	if current == nil || wanted == nil {
		return nil
	}
	return change.EncryptionBreaks(encryptionOf(current), encryptionOf(wanted))
}

func encryptionOf(file []byte) record.Encryption {
	var pod corev1.Pod
	_ = yaml.Unmarshal(file, &pod) // a damaged one counts as having the default
	return record.EncryptionIn(pod.Annotations)
}
