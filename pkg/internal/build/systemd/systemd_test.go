package systemd

import (
	"fmt"
	"strings"
	"testing"
)

// example is a unit's own file, if any, and a drop-in. In both, a | stands for a line's end.
type example struct{ name, main, dropin string }

func (e example) load() *Unit {
	text := func(s string) string { return strings.ReplaceAll(s, "|", "\n") + "\n" }
	var main *File
	if e.main != "" {
		main = &File{Path: "main", Text: text(e.main)}
	}
	return Load(e.name, main, []File{{Path: "dropin", Text: text(e.dropin)}})
}

func describe(problems []Problem) string {
	var lines []string
	for _, p := range problems {
		level := map[bool]string{false: "error", true: "warning"}[p.Warning]
		lines = append(lines, fmt.Sprintf("%s:%d: %s: %s", p.Path, p.Line, level, p.Message))
	}
	return strings.Join(lines, "\n")
}

const service = "[Service]|ExecStart=/bin/true|"

// wrong has units with one mistake each, and the start and a later part of its message.
var wrong = []struct {
	example
	at, says string
}{
	{example{"a.service", "Nice=1|Nice=2|" + service, ""}, "main:1: error", "put [Service] above"},
	{example{"a.service", service, "After=b.service"}, "dropin:1: error", "put [Unit] above"},
	{example{"a.service", service + "--flag", ""}, "main:3: error", "not Key=value"},
	{example{"a.service", service + "  --flag=1", ""}, "main:3: error", "starts with no key"},
	{example{"a.service", service + "HTTP_PROXY=a", ""}, "main:3: error", "after Environment="},
	{example{"a.service", "[Service]|ExecStart=/bin/a \\ |  -b", ""}, "main:3: error", "nothing after it"},
	{example{"a.service", "[Service|ExecStart=/bin/true", ""}, "main:1: error", "has to end with ]"},
	{example{"a.service", "[Service] # a|ExecStart=/bin/true", ""}, "main:1: error", "no comment after it"},
	{example{"a.service", "[service]|ExecStart=/bin/true", ""}, "main:1: error", "did you mean Service?"},
	{example{"a.service", service + "[Timer]|OnCalendar=daily", ""}, "main:3: error", "has no section"},
	{example{"a.service", service + "OnCalendar=daily", ""}, "main:3: error", "has no key OnCalendar"},
	{example{"a.service", service + "After=b.service", ""}, "main:3: error", "move it to [Unit]"},
	{example{"a.service", service + "Description=a", ""}, "main:3: warning", "move it to [Unit]"},
	{example{"a.service", service + "Restrat=always", ""}, "main:3: error", "did you mean Restart?"},
	{example{"a.service", service + "TimeoutStart=5", ""}, "main:3: error", "did you mean TimeoutStartSec?"},
	{example{"a.service", service + "SomethingNew=1", ""}, "main:3: warning", "not known"},
	{example{"a.service", service + "Restart=yes", ""}, "main:3: error", "on-failure"},
	{example{"a.service", service + "Restart=always # a", ""}, "main:3: error", "a line of its own"},
	{example{"a.service", service + "Type=Oneshot", ""}, "main:3: error", "oneshot"},
	{example{"a.service", service + "RestartSec=5 secs", ""}, "main:3: error", "time span"},
	{example{"a.service", service + "RemainAfterExit=always", ""}, "main:3: error", "yes, no"},
	{example{"a.service", service + "LimitNOFILE=unlimited", ""}, "main:3: error", "infinity"},
	{example{"a.service", service + "MemoryMax=512Mi", ""}, "main:3: error", "512M or 2G"},
	{example{"a.service", service + "MemoryMax=1GB", ""}, "main:3: error", "512M or 2G"},
	{example{"a.service", service + "CPUQuota=50", ""}, "main:3: error", "percentage"},
	{example{"a.service", service + "OOMScoreAdjust=-1001", ""}, "main:3: error", "-1000 to 1000"},
	{example{"a.service", service + "StandardOutput=/var/log/a", ""}, "main:3: error", "append:PATH"},
	{example{"a.service", service + "WorkingDirectory=a", ""}, "main:3: error", "absolute"},
	{example{"a.service", service + "Environment=A=--b --c", ""}, "main:3: error", "word 2"},
	{example{"a.service", service + `Environment="A=b`, ""}, "main:3: error", "not closed"},
	{example{"a.service", service + "[Unit]|After=docker", ""}, "main:4: error", "with their types"},
	{example{"a.service", service + "[Unit]|Wants=b.service,c.service", ""}, "main:4: error", "spaces between"},
	{example{"a.service", "[Service]|ExecStart=bin/a", ""}, "main:2: error", "absolute path"},
	{example{"a.service", "[Service]|ExecStart=sh -c 'a", ""}, "main:2: error", "not closed"},
	{example{"a.service", "[Service]|ExecStart=A=b /bin/a", ""}, "main:2: error", "Environment="},
	{example{"a.service", "[Service]|ExecStart=${A}/b", ""}, "main:2: error", "expands no variable"},
	{example{"a.service", "[Service]|ExecStart=a && b", ""}, "main:2: warning", "sh -c"},
	{example{"a.service", "[Service]|User=a", ""}, "dropin:0: error", "without an ExecStart="},
	{example{"a.service", "[Service]|ExecStop=/bin/true", ""}, "dropin:0: error", "without an ExecStart="},
	{example{"a.service", service, "[Service]|ExecStart="}, "dropin:2: error", "without an ExecStart="},
	{example{"a.service", service + "ExecStart=/bin/b", ""}, "main:3: error", "ExecStartPre="},
	{example{"a.service", "[Service]|ExecStart=/bin/a ; /bin/b", ""}, "main:2: error", "second ExecStart="},
	{example{"a.service", service, service}, "dropin:2: error", "empty ExecStart="},
	{example{"docker.service", "", service}, "dropin:2: error", "empty ExecStart="},
	{example{"getty@tty1.service", "", service}, "dropin:2: error", "empty ExecStart="},
	{example{"sshd.service", "", "[Service]|ExecStart="}, "dropin:2: error", "without an ExecStart="},
	{example{"unknown.service", "", service}, "dropin:2: warning", "empty ExecStart="},
	{example{"a.service", service + "Type=oneshot|Restart=always", ""}, "main:4: error", "Restart=on-failure"},
	{example{"a.service", service + "Type=dbus", ""}, "main:3: error", "BusName="},
	{example{"a-b.mount", "[Mount]|What=/dev/a|Where=/a-b", ""}, "main:3: error", `'a\x2db.mount'`},
	{example{"a.mount", "[Mount]|What=/dev/a|Where=/mnt/a/", ""}, "main:3: error", "'mnt-a.mount'"},
	{example{"a.mount", "[Mount]|Where=/a", ""}, "dropin:0: error", "What="},
	{example{"a.automount", "[Automount]|Where=/b", ""}, "main:2: error", "'b.automount'"},
	{example{"a.swap", "[Swap]|What=/var/a", ""}, "main:2: error", "'var-a.swap'"},
	{example{"a.timer", "[Timer]|Persistent=true", ""}, "dropin:0: error", "trigger"},
	{example{"a.timer", "[Timer]|OnBootSec=5", "[Timer]|OnCalendar="}, "dropin:2: error", "trigger"},
	{example{"fstrim.timer", "", "[Timer]|OnCalendar="}, "dropin:2: error", "trigger"},
	{example{"a.timer", "[Timer]|OnCalendar=0 3 * * *", ""}, "main:2: error", "calendar event"},
	{example{"a.timer", "[Timer]|OnCalendar=*:*/5", ""}, "main:2: error", "calendar event"},
	{example{"a.timer", "[Timer]|OnUnitActiveSec=daily", ""}, "main:2: error", "time span"},
	{example{"a.socket", "[Socket]|Accept=yes", ""}, "dropin:0: error", "listen on"},
	{example{"a.socket", "[Socket]|ListenStream=localhost:80", ""}, "main:2: error", "IP address"},
	{example{"a.path", "[Path]|Unit=b.service", ""}, "dropin:0: error", "to watch"},
}

var right = []example{
	{"a.service", "# a|; b||" + service + "[X-Mine]|anything|[Unit]|X-Mine=1", ""},
	{"a.service", "[Service]|ExecStart=/bin/true \\|# a comment|  --b=c \\||User = a", ""},
	{"a.service", service + "Type=oneshot|ExecStart=-true", service},
	{"a.service", service, "[Service]|ExecStart=|ExecStart=@/bin/sh a -c 'a ; b && c' \\;"},
	{"a.service", "[Service]|RemainAfterExit=yes|ExecStop=/bin/true", ""},
	{"a.service", "[Unit]|SuccessAction=reboot|[Service]|Type=oneshot", ""},
	{"a.service", service + `Environment="A=b c" D='e f' G= H=\"|EnvironmentFile=-/etc/a|WorkingDirectory=~`, ""},
	{"a.service", service + "RestartSec=1min 30s|TimeoutStartSec=infinity|TimeoutSec=0|WatchdogSec=1.5h", ""},
	{"a.service", service + "MemoryMax=1.5G|MemoryHigh=80%|TasksMax=infinity|CPUQuota=150%|Nice=+5", ""},
	{"a.service", service + "LimitNOFILE=1024:infinity|LimitMEMLOCK=64M|StandardOutput=append:/var/log/a", ""},
	{"a.service", service + "StartLimitInterval=0|ProtectSystem=strict|Delegate=cpu io|PrivateTmp=On", ""},
	{"a@.service", "[Unit]|After=b@%i.service dev-%i.device|[Service]|ExecStart=/bin/echo %i", ""},
	{"containerd.service", "", "[Service]|ExecStart=|ExecStart=/bin/true"},
	{"systemd-networkd-wait-online.service", "", service},
	{"unknown.service", "", "[Service]|Nice=1"},
	{`a\x2db-c.mount`, "[Mount]|What=nas:/a|Where=/a-b//c/|Type=nfs", ""},
	{"a.mount", "[Mount]|What=/dev/a", ""},
	{"a.timer", "[Timer]|OnCalendar=Mon..Fri *-*-* 03:00 Europe/Berlin|OnCalendar=*:0/15|OnBootSec=5", ""},
	{"a.timer", "[Timer]|OnClockChange=yes", ""},
	{"fstrim.timer", "", "[Timer]|OnCalendar=|OnCalendar=daily"},
	{"a.socket", "[Socket]|ListenStream=[::1]:80|ListenStream=81|ListenDatagram=/run/a|ListenStream=%t/a", ""},
	{"a.path", "[Path]|PathChanged=/etc/a", ""},
	{"a.slice", "[Slice]|MemoryMax=1G", ""},
	{"a.target", "[Unit]|Wants=a.service", ""},
}

func TestEachMistakeIsReportedOnceAtItsLine(t *testing.T) {
	for _, test := range wrong {
		problems := test.load().Check()
		got := describe(problems)
		if len(problems) != 1 || !strings.HasPrefix(got, test.at) || !strings.Contains(got, test.says) {
			t.Errorf("%v: want %s, %q; got:\n%s", test.example, test.at, test.says, got)
		}
	}
}

func TestSoundUnitsPass(t *testing.T) {
	for _, e := range right {
		if got := describe(e.load().Check()); got != "" {
			t.Errorf("%v:\n%s", e, got)
		}
	}
}

func TestDropinsApplyInTheOrderOfTheirNames(t *testing.T) {
	reset := File{Path: "b/10-a.conf", Text: "[Service]\nExecStart="}
	start := File{Path: "a/20-a.conf", Text: "[Service]\nExecStart=/bin/true"}
	if got := describe(Load("docker.service", nil, []File{start, reset}).Check()); got != "" {
		t.Error(got)
	}
}

func TestEnablingNeedsATargetThatIsReached(t *testing.T) {
	for install, want := range map[string]string{
		"":                           "no install section",
		"WantedBy=":                  "no install section",
		"WantedBy=multiuser.target":  "did you mean multi-user.target?",
		"WantedBy=timer.target":      "did you mean timers.target?",
		"WantedBy=multi-user.target": "",
		"RequiredBy=kubelet.service": "",
		"WantedBy=socket.target":     "", // the config has this one
		"Alias=b.service":            "",
	} {
		unit := example{"a.service", service + "[Install]|" + install, ""}.load()
		got := describe(unit.CheckEnabled(func(name string) bool { return name == "socket.target" }))
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", install, got, want)
		}
	}
}

func TestNoMessageQuotesASecretFile(t *testing.T) {
	for _, line := range []string{
		"hunter2", "Hunter2=a", "[hunter2]", "Restart=hunter2", "ExecStart=a/hunter2", "Where=/hunter2",
	} {
		for name, start := range map[string]string{"a.service": "[Service]\n", "a.mount": "[Mount]\nWhat=a\n"} {
			got := describe(Load(name, &File{Text: start + line, Secret: true}, nil).Check())
			if got == "" || strings.Contains(strings.ToLower(got), "hunter2") {
				t.Errorf("%s in %s: got %q", line, name, got)
			}
		}
	}
}
