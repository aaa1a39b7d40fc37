package nodeconfig

import (
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
)

// KubeletFlags returns the flags of a machine's kubelet, but for those that only its cloud's metadata can give.
func KubeletFlags(in Inputs, m cluster.Machine, keys *secrets.Bundle) []string {
	return cmdline.Override(newBuilder(in, m, keys).builtinKubeletFlags(), m.Settings.Kubelet.ExtraArgs)
}
