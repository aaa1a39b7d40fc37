package start

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/progress"
)

// progressHandler prints the control plane's log records among this command's lines of progress, as in
// "starting a bootstrap pod (pod: bootstrap-kube-apiserver)". People read these, so groups are flattened.
type progressHandler struct {
	log   progress.Log
	attrs []slog.Attr
}

func (h progressHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo
}

func (h progressHandler) WithGroup(string) slog.Handler { return h }

func (h progressHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return progressHandler{log: h.log, attrs: slices.Concat(h.attrs, attrs)}
}

func (h progressHandler) Handle(_ context.Context, entry slog.Record) error {
	var details []string
	for _, attr := range slices.AppendSeq(slices.Clone(h.attrs), entry.Attrs) {
		details = append(details, attr.Key+": "+attr.Value.String())
	}
	line := entry.Message
	if len(details) > 0 {
		line += " (" + strings.Join(details, ", ") + ")"
	}
	h.log("%s", line)
	return nil
}
