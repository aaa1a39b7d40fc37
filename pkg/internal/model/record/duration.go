package record

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration is a positive length of time in whole seconds, such as 90d or 1h30m.
type Duration time.Duration

func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := ParseDuration(string(text))
	if err != nil || parsed < time.Second {
		return fmt.Errorf("got %q, expected a duration such as 90d, 12h or 1h30m", text)
	}
	*d = Duration(parsed.Truncate(time.Second))
	return nil
}

func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// ParseDuration reads what time.ParseDuration does, and a whole number of days.
func ParseDuration(text string) (time.Duration, error) {
	number, inDays := strings.CutSuffix(text, "d")
	if !inDays {
		return time.ParseDuration(text)
	}
	days, err := strconv.ParseUint(number, 10, 16)
	return time.Duration(days) * 24 * time.Hour, err
}
