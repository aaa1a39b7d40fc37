package config

import (
	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

func checkFixed(r diag.Report, args []cmdline.Flag, fixed map[string]string) {
	for i, arg := range args {
		if reason, ok := fixed[arg.Name()]; ok {
			r.Index(i).Errorf("--%s cannot be set here: %s", arg.Name(), reason)
		}
	}
}
