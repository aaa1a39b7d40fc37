package nodeconfig_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/build/cluster"
	"github.com/renderer/renderer/pkg/internal/build/config"
	"github.com/renderer/renderer/pkg/internal/build/render"
)

// head has six lines, and ends inside controlPlane.
const head = `apiVersion: renderer/v1
kind: ClusterConfig
name: demo
kubernetes: "1.34"
controlPlane:
  nodes: [{name: m0, address: 192.0.2.10}]
`

// diagnose returns the errors and warnings of a config, which may name the given files.
func diagnose(t *testing.T, text string, beside map[string]string) diag.Diagnostics {
	t.Helper()
	files := config.Files{Dir: t.TempDir(), OpenSecrets: true}
	for name, contents := range beside {
		if err := os.WriteFile(filepath.Join(files.Dir, name), []byte(contents), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cfg, err := config.Load("c.yaml", []byte(text), files)
	if err != nil {
		t.Fatal(err)
	}
	inputs, err := render.OpenInputs(cfg, files)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := render.NewPlan(cluster.New(cfg), inputs)
	if err == nil {
		return plan.Warnings()
	}
	diagnostics, _ := diag.As(err)
	return diagnostics
}

func TestUnitsOnAMachine(t *testing.T) {
	const (
		install = `\n[Install]\nWantedBy=multi-user.target`
		runsA   = `  units: [{name: a.service, enabled: true, contents: "[Service]\nExecStart=/opt/a` +
			install + `"}]` + "\n"
		mount = `  units: [{name: mnt-a.mount, enabled: true, contents: "[Mount]\nWhat=/dev/a\nWhere=/mnt/a` +
			install + `"}]` + "\n"
		swap     = `  units: [{name: a.swap, enabled: true, contents: "[Swap]\nWhat=/a` + install + `"}]` + "\n"
		resolved = "  units: [{name: systemd-resolved.service, mask: true}]\n"
	)
	dropin := func(unit, text string) string {
		return "  units: [{name: " + unit + `, dropins: [{name: a.conf, contents: "[Service]\n` + text + `"}]}]`
	}
	masked := func(unit string) string { return "  units: [{name: " + unit + ", mask: true}]\n" }
	for more, want := range map[string]string{
		dropin("kubelet.service", `ExecStart=/a`):             "line 2 of kubelet.service.d/a.conf: systemd refuses",
		dropin("kubelet.service", `ExecStart=\nExecStart=/a`): "warning: controlPlane.units[0].dropins[0].contents",
		dropin("kubelet.service", `Type=oneshot`):             "Restart=always with Type=oneshot",
		dropin("kubelet-download.service", `ExecStart=/a`):    "",
		dropin("kubelet-download.service", `Type=simple`):     "has several",

		`  files: [{path: /etc/systemd/system/docker.service.d/a.conf, contents: "[Service]\nExecStart=/a"}]`: "second",
		`  files: [{path: /etc/systemd/system/systemd-resolved.service, contents: ""}]`:                       "no pod",

		resolved: "error: controlPlane.units[0].mask: the kubelet starts no pod",
		resolved + "  kubelet: {extraArgs: [--resolv-conf=/etc/resolv.conf]}": "",
		"  units: [{name: systemd-resolved.service, enabled: false}]":         "the kubelet starts no pod",

		masked("docker.socket"):            "error",
		masked("multi-user.target"):        "does not boot",
		masked("render-guard.service"):     "warning",
		masked("kubelet-download.service"): "warning",
		masked("systemd-networkd.service"): "warning",
		masked("bootkube.service"):         "",
		masked("locksmithd.service"):       "",

		masked("var-lib-etcd.mount") + "etcd: {disk: /dev/vdb}":                "kubelet.service requires",
		"pools: [{name: p, units: [{name: docker.service, mask: true}]}]":      "",
		"pools: [{name: p, units: [{name: kubelet.service, enabled: false}]}]": "error",
		"  units: [{name: kubelet.service, enabled: false}]":                   "starts all the same",
		`  units: [{name: kubelet.service, contents: ""}]`:                     "no pod runs",

		`  files: [{path: /opt/bin/render-fetch, mode: "0644"}]`:       "files[0].mode: kubelet-download.service runs",
		`  files: [{path: /opt/bin/render-fetch, mode: "0700"}]`:       "",
		runsA + "  files: [{path: /opt/a, contents: a}]":               "lets nobody execute it",
		runsA + `  files: [{path: /opt/a, mode: "0755", contents: a}]`: "",

		mount:                                   "",
		mount + "  os: fedora-coreos":           "'var-mnt-a.mount'",
		swap:                                    "failSwapOn",
		swap + "  kubelet: {failSwapOn: false}": "",

		`  units: [{name: a.timer, enabled: true, contents: "[Timer]\nOnBootSec=1` + install + `"}]`: "a.service",
	} {
		got := diagnose(t, head+more, nil)
		if len(got) != min(len(want), 1) || !strings.Contains(got.Error(), want) {
			t.Errorf("%s\nwant %q, got:\n%v", more, want, got)
		}
	}
}

func TestAnErrorPointsIntoTheLayerThatHasTheText(t *testing.T) {
	const unit = `machineDefaults:
  units:
    - name: a.service
      contents: |
        [Service]
        ExecStart=/bin/true

        Restart=sometimes
`
	const amended = "  units: [{name: a.service, enabled: false}]\n"
	if got := diagnose(t, head+amended+unit, nil).Error(); !strings.HasPrefix(got, "c.yaml:15:9: error") {
		t.Errorf("got:\n%s", got)
	}
	base := map[string]string{"base.yaml": unit, "other.yaml": "name: a\nprofile: none\nkubernetes: '1.34'\n"}
	got := diagnose(t, head+amended+"extends: [base.yaml, other.yaml]\n", base).Error()
	if !strings.Contains(got, "base.yaml:8:9: error") {
		t.Errorf("got:\n%s", got)
	}
}

func TestASecretUnitIsCheckedAndNotShown(t *testing.T) {
	const more = "  files: [{path: /etc/systemd/system/a.service, contents: {secretFile: a}}]"
	got := diagnose(t, head+more, map[string]string{"a": "[Service]\nRestart=hunter2"}).Error()
	if !strings.Contains(got, "line 2 of a.service") || strings.Contains(got, "hunter2") {
		t.Errorf("got:\n%s", got)
	}
}
