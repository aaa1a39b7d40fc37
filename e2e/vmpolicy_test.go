package e2e

import "strings"

const (
	policyOn  = "network: {policy: true}\n"
	policyOff = "network: {policy: false}\n"
)

// checkNetworkPolicy is for a virtual machine, since the host's kernel need not be able to queue packets.
func (s *solo) checkNetworkPolicy() {
	t := s.t
	s.change(policyOff, policyOn)
	s.deploy(0, "--timeout", vmPatience.String())
	deny, allow, _ := strings.Cut(docsBlocks(t, "how-to/network-policy.md", "yaml")[1], "---\n")

	s.applyText(deny)
	s.awaitRequest(blocked, "by default")
	s.applyText(allow)
	s.awaitRequest(blocked, "from a pod that the rule does not select")
	s.mustKubectl("label", "-n", "hello", "pod/client", "role=client")
	s.awaitRequest(answered, "from a pod that the rule selects")

	s.selectAgentsNodes(`{"no-such-label": ""}`)
	s.awaitRequest(blocked, "while the agent is down")
	s.selectAgentsNodes("null")
	s.awaitRequest(answered, "once the agent is back")

	s.mustKubectl("label", "-n", "hello", "pod/client", "role-")
	s.awaitRequest(blocked, "once the pod has lost its label")
	s.change(policyOn, "")
	s.wantNone(s.deploy(0, "--timeout", vmPatience.String()), "has not restarted on every node")
	eventually(t, vmPatience, "the agent has ended", func() error {
		_, err := s.vm.Run("! pgrep -x netpol")
		return err
	})
	s.awaitRequest(answered, "with the key removed")
}

// What the client prints. A dropped request lasts until its timeout ends it with SIGTERM; any other failure does not.
const (
	answered = "hello from the server"
	blocked  = "status 143"
)

func (s *solo) awaitRequest(want, when string) {
	s.t.Helper()
	const request = "busybox timeout 10 busybox wget -qO- http://server.hello.svc.cluster.local; echo status $?"
	const inServer = "busybox wget -qO- http://127.0.0.1:8080"
	eventually(s.t, vmPatience, "a request gets "+want+" "+when, func() error {
		err := s.expect(answered, "exec", "-n", "hello", "server", "--", "busybox", "sh", "-c", inServer)
		if err != nil {
			return err
		}
		return s.expect(want, "exec", "-n", "hello", "client", "--", "busybox", "sh", "-c", request)
	})
}

func (s *solo) selectAgentsNodes(selector string) {
	s.mustKubectl("patch", "-n", "kube-system", "daemonset/kube-network-policies", "--type=merge",
		"--patch", `{"spec": {"template": {"spec": {"nodeSelector": `+selector+`}}}}`)
}
