package agent_test

import (
	"fmt"
	"io"
	"os"
	"testing"
	"testing/synctest"

	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/sshkeys"
	"github.com/renderer/renderer/pkg/internal/model/sshkeys/sshkeystest"
)

func TestAKeyIsRemovedOnlyIfAFreshLoginWorks(t *testing.T) {
	const authorized = "/home/core/.ssh/authorized_keys"
	answer := func(line string) func(io.WriteCloser) {
		return func(answers io.WriteCloser) { _, _ = fmt.Fprintln(answers, line) }
	}
	request := agentapi.Request{Task: agentapi.Keys, Config: config(t, "w0")}
	for name, c := range map[string]struct {
		deploy        func(io.WriteCloser)
		keys, message string
	}{
		"the login works":    {answer(agentapi.LoginWorks), "hb", "removed the SSH key"},
		"the login fails":    {answer("Permission denied"), "ahb", "run this again: Permission denied"},
		"an empty answer":    {answer(""), "ahb", "so they stay"},
		"deploy goes away":   {func(answers io.WriteCloser) { _ = answers.Close() }, "ahb", "deploy has gone away"},
		"the network is cut": {func(io.WriteCloser) {}, "ahb", "deploy does not answer"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := newNode(t)
				n.Put("/etc/passwd", fmt.Sprintf("core:x:%d:%d::/home/core:/bin/sh\n", os.Getuid(), os.Getgid()))
				n.Put(authorized, sshkeystest.File("ah"))
				n.Put(sshkeys.RecordFile, sshkeystest.File("a"))
				n.onLogin = func(answers io.WriteCloser) {
					wantEqual(t, sshkeystest.File("hb"), n.Text(authorized))
					c.deploy(answers)
				}
				last := n.call(request)
				wantIn(t, n.log+last.Error, "added the SSH key", c.message)
				wantEqual(t, c.keys == "hb", last.Error == "")
				wantEqual(t, sshkeystest.File(c.keys), n.Text(authorized))
			})
		})
	}
}
