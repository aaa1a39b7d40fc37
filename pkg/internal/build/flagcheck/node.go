package flagcheck

import (
	"encoding/json"
	"slices"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
	"github.com/renderer/renderer/pkg/internal/model/settings"
)

// Kubelet checks what the kubelet shares with the control plane: TLS and logging.
func Kubelet(line cmdline.Line, values settings.Values) Problems {
	return slices.Concat(
		serving(line, decoded[servingSettings](values)),
		logging(line, decoded[loggingSettings](values)),
	)
}

// KubeProxy checks its logging.
func KubeProxy(values settings.Values) Problems {
	return logging(nil, decoded[loggingSettings](values))
}

// decoded ignores a value of the wrong type, which reading the config has reported.
func decoded[T any](values settings.Values) T {
	var typed T
	text, _ := json.Marshal(values)
	_ = json.Unmarshal(text, &typed)
	return typed
}
