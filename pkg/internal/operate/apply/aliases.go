package apply

import (
	"cmp"
	"context"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/base/clock"
	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// This file goes, with Applier.Tree and the calls of compat, once no caller uses these names.

// Tree is the earlier name of Assets.
type Tree = Assets

// NewTree is the earlier name of NewAssets.
func NewTree(dir string, files asset.Set) (*Assets, error) { return NewAssets(dir, files) }

// Credentials is AdminCredentials on the system's clock.
func (a *Assets) Credentials(lifetime time.Duration) (kube.Credentials, error) {
	return a.AdminCredentials(time.Now(), lifetime)
}

// Enter is the earlier name of Begin.
func (a Applier) Enter(ctx context.Context) error { return a.Begin(ctx) }

// Dirs is the earlier name of ApplyDirs.
func (a Applier) Dirs(ctx context.Context, dirs ...string) error { return a.ApplyDirs(ctx, dirs...) }

func (a Applier) compat() Applier {
	a.Assets = cmp.Or(a.Assets, a.Tree)
	if a.Clock == nil {
		a.Clock = clock.System{}
	}
	return a
}
