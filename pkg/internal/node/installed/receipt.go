package installed

import (
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/receipt"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

// WriteReceipt stores a receipt, unless the node has it already. The caller holds the lock.
func WriteReceipt(h host.Host, r receipt.Receipt) error {
	text, err := yaml.Marshal(r)
	if err != nil {
		return err
	}
	return writeIfChanged(h, paths.Receipt, text)
}
