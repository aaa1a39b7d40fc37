package cli_test

import (
	"fmt"
	"testing"
)

func TestACommentMayStandInAContinuedLineOfAUnit(t *testing.T) {
	for written, want := range map[string]string{
		"a \\\n  # why\n; and\n  b\n# after\n":   "a \\\n  # why \\\n; and \\\n  b\n# after\n",
		"a \\\r\n# why\r\n  b\r\n":               "a \\\n# why \\\n  b\n",
		"a \\\n# Ignition takes this\n  --b=c\n": "a \\\n# Ignition takes this\n  --b=c\n",
	} {
		const start = "[Service]\nExecStart=/bin/echo "
		dropin := "[Service]\nExecStop=/bin/echo " + written
		p := newProject(t, single+fmt.Sprintf(
			"machineDefaults: {units: [{name: a.service, contents: %q, dropins: [{name: a.conf, contents: %q}]}]}",
			start+written, dropin))
		p.render(0)
		if got := p.machine("m0")["a.service"]; got != start+want {
			t.Errorf("got %q, want %q", got, start+want)
		}
	}
}
