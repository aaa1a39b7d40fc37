package config

import (
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/release"
)

// Version is the Kubernetes version, resolved to a full one.
type Version struct {
	release.Release
	minorOnly bool
}

func (v *Version) UnmarshalText(text []byte) (err error) {
	v.Release, err = release.Parse(string(text))
	v.minorOnly = strings.Count(string(text), ".") == 1
	return err
}

func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

func (v Version) known() bool { return v.Minor != 0 }

func (v Version) check(r diag.Report) {
	switch {
	case !v.known():
		r.Errorf("required; use one of %s", strings.Join(release.Minors(), ", "))
	case v.Patch > v.Pinned().Patch:
		r.Warnf("%s is newer than %s, the last patch that this renderer knows of; "+
			"no machine will boot unless it exists", v, v.Pinned())
	}
}
