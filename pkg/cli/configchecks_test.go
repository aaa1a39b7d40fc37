package cli_test

import (
	"fmt"
	"strings"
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

func TestAKubeletsCertificateThatNothingWritesIsWarnedOf(t *testing.T) {
	for pool, want := range map[string]string{
		"kubelet: {tlsCertFile: /etc/a.crt}":                        "kubelet.tlsCertFile: /etc/a.crt is not among",
		"kubelet: {extraArgs: [--tls-private-key-file=/etc/a.key]}": "kubelet.extraArgs[0]: /etc/a.key is not among",

		"kubelet: {tlsCertFile: /etc/a}, nodes: [{name: w, files: [{path: /etc/a, contents: a}]}]": "",
	} {
		got := newProject(t, single+"pools: [{name: p, "+pool+"}]").validate(0)
		if !strings.Contains(got, want) || want == "" && strings.Contains(got, "not among") {
			t.Errorf("%s: want %q in:\n%s", pool, want, got)
		}
	}
}
