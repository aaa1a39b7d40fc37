package manifests

import (
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/yamldoc"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// recordMargin is left in the record's ConfigMap for the kubelets' CA, and for the keys that a running cluster adds.
const recordMargin = 8 << 10

// checkRecordSize refuses a cluster whose record would not fit in its ConfigMap.
func (s *Set) checkRecordSize(c *cluster.Cluster, _ Inputs) error {
	text, err := yamldoc.Marshal(c.Record)
	if err != nil {
		return err
	}
	if size := len(text) + len(strings.Join(s.network, "\n")) + recordMargin; size > object.MaxData {
		c.Config.Source.At("pools").Errorf(
			"the ConfigMap %s lists every named node, and would have %d bytes, past the API's limit of %d; "+
				"have machines boot their pool's config instead of naming each",
			record.ConfigMapName, size, object.MaxData)
	}
	return nil
}
