package containerd_test

import (
	"os"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/model/containerd"
)

func TestCheck(t *testing.T) {
	const upstream = "containerd github.com/containerd/containerd/v2 "
	for _, test := range []struct{ printed, kubernetes, want string }{
		{upstream + "v2.4.2 ", "1.37.4", "fine"},
		{upstream + "v2.3.0 abc", "1.37.4", "fine"},
		{upstream + "2.2.9", "1.37.4", "warning"},
		{upstream + "v2.1.5 abc", "1.36.8", "warning"},
		{upstream + "v2.1.5 abc", "1.35.0", "fine"},
		{upstream + "v2.1.4 abc", "1.35.0", "warning"},
		{upstream + "v2.0.9 abc", "1.35.0", "warning"},
		{upstream + "v3.0.0 abc", "1.33.1", "fine"},
		{"containerd containerd.io 1.7.24 abc", "1.33.1", "fine"},
		{"containerd containerd.io 1.7.24 abc", "1.34.1", "warning"},
		{"containerd github.com/containerd/containerd 1.6.20~ds1 1.6.20~ds1-1+deb12u2", "1.34.3", "warning"},
		{"containerd github.com/containerd/containerd 1.5.9-0ubuntu3 ", "1.34.3", "error"},
		{"containerd github.com/containerd/containerd  ", "1.34.3", "fine"},
		{"", "1.34.3", "fine"},
		{upstream + "v2.1.5", "1.99.0", "fine"},
	} {
		got := "fine"
		advice, works := containerd.Check(test.printed, test.kubernetes)
		if !works {
			got = "error"
		} else if advice != "" {
			got = "warning"
		}
		if got != test.want {
			t.Errorf("%+v: got %q and %v", test, advice, works)
		}
	}
}

func TestTheManualHasTheTable(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/reference/systems.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, minor := range []string{"1.33", "1.34", "1.35", "1.36", "1.37"} {
		row := "| " + minor + " | " + strings.Join(containerd.Recommended(minor), "+, ") + "+ |"
		if !strings.Contains(string(page), row) {
			t.Errorf("docs/reference/systems.md lacks %q", row)
		}
	}
}
