package config

import (
	"fmt"
	"slices"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Waiver names a check that the user has chosen to skip.
type Waiver string

// The checks that `allow` can waive.
const (
	EvenEtcd         Waiver = "even-etcd"
	RebootQuorum     Waiver = "reboot-quorum"
	BigUserData      Waiver = "big-user-data"
	UnknownOptions   Waiver = "unknown-options"
	UnmirroredImages Waiver = "unmirrored-images"
	EncryptedInputs  Waiver = "encrypted-inputs"

	ExternalDependencies Waiver = "external-dependencies"
)

func (Waiver) Choices() []string {
	return names(
		EvenEtcd, RebootQuorum, BigUserData, UnknownOptions, UnmirroredImages, EncryptedInputs, ExternalDependencies,
	)
}

// WaivableErrorf reports an error that the user may waive, and names the waiver.
func (c *Config) WaivableErrorf(r diag.Report, waiver Waiver, format string, args ...any) {
	r.Add(c.unlessWaived(waiver, fmt.Sprintf(format, args...)))
}

func (c *Config) unlessWaived(waiver Waiver, message string) error {
	if slices.Contains(c.Allow, waiver) {
		return nil
	}
	return fmt.Errorf("%s; to go on regardless, add `allow: [%s]`", message, waiver)
}
