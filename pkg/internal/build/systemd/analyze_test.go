package systemd

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// complaints has systemd-analyze read a unit, and returns the numbers of the lines that it objects to.
func complaints(t *testing.T, name string, lines []string) map[string]bool {
	t.Helper()
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("systemd-analyze is not installed")
	}
	file := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, []byte(strings.Join(lines, "\n")), 0o644); err != nil {
		t.Fatal(err)
	}
	said, _ := exec.Command("systemd-analyze", "verify", "--man=no", file).CombinedOutput() // it fails on a complaint
	numbers := map[string]bool{}
	for _, match := range regexp.MustCompile(regexp.QuoteMeta(name)+`:(\d+): `).FindAllSubmatch(said, -1) {
		numbers[string(match[1])] = true
	}
	if len(numbers) == 0 {
		t.Skipf("systemd-analyze does not work here: %s", said)
	}
	return numbers
}

// compare fails if a line is refused here and taken by systemd, or if more than a few pass that systemd ignores.
func compare(t *testing.T, name string, lines []string) {
	t.Helper()
	theirs := complaints(t, name, lines)
	ours := map[string]bool{}
	for _, p := range Load(name, &File{Text: strings.Join(lines, "\n")}, nil).Check() {
		ours[fmt.Sprint(p.Line)] = true
	}
	var missed []string
	for i, line := range lines {
		switch number := fmt.Sprint(i + 1); {
		case ours[number] && !theirs[number]:
			t.Errorf("systemd takes %s", line)
		case theirs[number] && !ours[number]:
			missed = append(missed, line)
		}
	}
	t.Logf("of %d lines systemd ignores %d, and %d of those pass: %q", len(lines), len(theirs), len(missed), missed)
	if len(missed) > len(theirs)/20 {
		t.Error("too many pass")
	}
}

func TestCalendarEventsAsSystemdReadsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 7))
	pick := func(items ...string) string { return items[random.IntN(len(items))] }
	list := func(most int) string {
		n := func() string { return fmt.Sprint(random.IntN(most + 3)) }
		return pick("*", "*", n(), n(), n(), "0"+n(), n()+","+n(), n()+".."+n(), n()+"/"+n(), n()+".."+n()+"/"+n(),
			pick("*/5", "1.5", "1-2", ""))
	}
	lines := []string{"[Timer]"}
	for range 3000 {
		year := pick("", "*-", "*-", "2030-", "30-", "1960-", "2030..2040/2-")
		parts := []string{
			pick("", "", "", "Mon", "sun", "Mon..Fri", "Sat,Sunday", "Tue-Thu", "Fri..Mon", "Mon,", "Tues", "MON"),
			pick("", "", year+list(12)+pick("-", "-", "~")+list(31)),
			pick("", list(23)+":"+list(59), list(23)+":"+list(59)+":"+list(59), pick("3", "3am", "daily", "Weekly")),
			pick("", "", "", "", "UTC", "utc", "PM"),
		}
		lines = append(lines, "OnCalendar="+strings.Join(strings.Fields(strings.Join(parts, " ")), " "))
	}
	compare(t, "a.timer", lines)
}

func TestValuesAsSystemdReadsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 7))
	pick := func(items ...string) string { return items[random.IntN(len(items))] }
	keys := []string{
		"RestartSec", "TimeoutStartSec", "TimeoutStopSec", "RemainAfterExit", "Restart", "Type", "KillMode", "Nice",
		"OOMScoreAdjust", "LimitMEMLOCK", "MemoryHigh", "CPUQuota", "CPUWeight", "UMask", "StandardOutput",
		"ProtectHome", "NotifyAccess", "EnvironmentFile", "Environment", "StartLimitBurst", "IOSchedulingClass",
	}
	lines := []string{"[Service]"}
	for range 3000 {
		number := pick("1", "2", "15", "0755", "1.5", ".5", "+3", "-4", "30000")
		suffix := pick("", "", "s", " min", "mins", "m", "M", "Mi", "G", "GB", "g", "h 5s", "H", "ms", "%", "d1", ":2")
		text := pick("infinity", "yes", "No", "always", "on-failure", "oneshot", "process", "journal", "null", "all",
			"read-only", "idle", "/a", "-/a", "a", "file:/a", "file:a", "A=b", "A=b c", `"A=b c"`, "1A=b")
		lines = append(lines, pick(keys...)+"="+pick(number+suffix, text))
	}
	compare(t, "a.service", lines)
}
