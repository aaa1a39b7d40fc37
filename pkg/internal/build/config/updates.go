package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Updates says when a machine may reboot into an update of its OS.
type Updates struct {
	Reboot *Reboot         `json:"reboot,omitzero" doc:"off, a time in UTC such as \"02:00\", or a day and a time such as \"Sun 02:00\". Default: off"`
	Window record.Duration `json:"window,omitzero" doc:"How long after that time a reboot may still begin. Default: 2h"`
}

// Reboot is a time in UTC, each week or each day, or never.
type Reboot struct {
	// Start counts from midnight. For a weekly time, that is the midnight at which Sunday begins.
	Start time.Duration
	// Period is a day or a week, or 0 for never.
	Period time.Duration
}

// The periods of a Reboot.
const (
	day  = 24 * time.Hour
	week = 7 * day
)

func (r *Reboot) UnmarshalText(text []byte) error {
	fields := strings.Fields(strings.ToLower(string(text)))
	invalid := fmt.Errorf(`got %q, expected off, a time in UTC such as "02:00", `+
		`or a day and a time such as "Sun 02:00"`, text)
	switch {
	case len(fields) == 0 || len(fields) > 2:
		return invalid
	case fields[0] == "etcd-lock":
		return errors.New(`etcd-lock needs an API that etcd no longer has; give a time such as "Sun 02:00", ` +
			"and control-plane nodes and etcd members take turns")
	case len(fields) == 1 && slices.Contains([]string{"off", "false"}, fields[0]):
		return nil
	}
	clock, err := time.Parse("15:04", fields[len(fields)-1])
	if err != nil {
		return invalid
	}
	*r = Reboot{time.Duration(clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute, day}
	if len(fields) == 1 {
		return nil
	}
	for weekday := range time.Weekday(7) {
		if len(fields[0]) >= 3 && strings.HasPrefix(strings.ToLower(weekday.String()), fields[0]) {
			*r = Reboot{r.Start + time.Duration(weekday)*day, week}
			return nil
		}
	}
	return invalid
}

// Weekday returns the day as three letters, or "" for a daily time.
func (r Reboot) Weekday() string {
	if r.Period != week {
		return ""
	}
	return time.Weekday(r.Start / day).String()[:3]
}

// Clock returns the time of day, as 02:00.
func (r Reboot) Clock() string { return time.Time{}.Add(r.Start).Format("15:04") }

func (r Reboot) String() string {
	if r.Period == 0 {
		return "off"
	}
	return strings.TrimSpace(r.Weekday() + " " + r.Clock())
}

func (r Reboot) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// Reboots reports whether the machine reboots by itself.
func (u Updates) Reboots() bool { return u.Reboot != nil && u.Reboot.Period != 0 }

// Minutes returns the length of the window.
func (u Updates) Minutes() int { return int(time.Duration(u.Window) / time.Minute) }

func (u Updates) with(top Updates) Updates {
	return Updates{cmp.Or(top.Reboot, u.Reboot), cmp.Or(top.Window, u.Window)}
}

func (u Updates) check(r diag.Report) {
	window := time.Duration(u.Window)
	valid := window >= time.Minute && window <= day && window%time.Minute == 0
	if window != 0 && !valid {
		r.At("window").Errorf("got %s, expected whole minutes, up to 24h", window)
	}
}
