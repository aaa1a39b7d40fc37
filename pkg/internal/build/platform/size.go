package platform

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Size is a positive number of bytes, written with a unit.
type Size int64

const (
	mebibyte Size = 1 << 20
	gibibyte Size = 1 << 30
)

func (s *Size) UnmarshalText(text []byte) error {
	written := strings.TrimSuffix(strings.ReplaceAll(string(text), " ", ""), "B")
	number := strings.TrimRight(written, "KMGTi")
	invalid := fmt.Errorf("got %q, expected a size such as 512Mi, 100Gi or 1Ti", text)
	if len(number) > 12 || strings.Trim(number, "0123456789.") != "" {
		return invalid
	}
	quantity, err := resource.ParseQuantity(written)
	if err != nil {
		return invalid
	}
	switch {
	case quantity.Sign() <= 0 || quantity.CmpInt64(1<<50) >= 0:
		return invalid
	case number == written:
		return fmt.Errorf("%s has no unit; write one, such as %[1]sGi or %[1]sMi", number)
	case !strings.HasSuffix(written, "i"):
		return fmt.Errorf("%s counts in thousands, and disks and memory count in 1024s; write %si", text, written)
	case Size(quantity.Value())%mebibyte != 0:
		return fmt.Errorf("%s is not a whole number of Mi", text)
	}
	*s = Size(quantity.Value())
	return nil
}

func (s Size) String() string { return resource.NewQuantity(int64(s), resource.BinarySI).String() }

func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// GiB returns the size in whole gibibytes.
func (s Size) GiB() int64 { return int64(s / gibibyte) }

// MiB returns the size in whole mebibytes.
func (s Size) MiB() int64 { return int64(s / mebibyte) }

func (s Size) checkDisk(r diag.Report, minGiB, maxGiB int64) {
	inRange := s.GiB() >= minGiB && s.GiB() <= maxGiB
	switch {
	case s == 0:
		r.Errorf("required, such as 100Gi")
	case s%gibibyte != 0 || !inRange:
		r.Errorf("got %s, expected a whole number of Gi from %d to %d", s, minGiB, maxGiB)
	}
}
