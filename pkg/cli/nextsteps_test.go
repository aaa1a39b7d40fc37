package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAFirstRenderSaysWhatToDoNext(t *testing.T) {
	p := newProject(t, single)
	t.Chdir(p.dir)
	_, messages := p.run(0, "", "--config", "cluster.yaml", "--out", "assets")
	_, got, _ := strings.Cut(messages, "\n\n")
	const want = `Next steps:
  1. Back up assets/secrets where only you can read it.
     The cluster's keys cannot be made again.
  2. Add your SSH key to the config's sshKeys, and render again.
     Without it, you cannot log in to a machine that boots from this output.
  3. Boot each machine with its file from assets/machines.
     Skip this for a machine that already runs its OS and accepts your SSH key.
  4. Bring up the cluster, over ssh:
       render deploy --assets assets
  5. Use it:
       kubectl --kubeconfig assets/auth/kubeconfig get nodes
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	wantNoNextSteps(t, p.render(0, "--secrets", "assets/secrets")) // as on the first node, or for a colleague
	wantNoNextSteps(t, p.render(0, "--secrets", "assets/secrets"))
}

func wantNoNextSteps(t *testing.T, messages string) {
	t.Helper()
	if strings.Contains(messages, "Next steps") {
		t.Errorf("this was no cluster's first render:\n%s", messages)
	}
}

func TestTheNextStepsWithAKeyAndPointers(t *testing.T) {
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDoZEbl9mqnfkTx093zDbMNez9/Nh2vyb65d1NMdjHWS"
	p := newProject(t, several+"sshKeys: ["+key+"]\ndelivery: {url: 'https://192.0.2.10:22623'}\n")
	wantIn(t, p.render(0), "2. Boot each machine with its file from out/pointers", "`render serve`")
}

func TestTheNextStepsOfAReviewOutput(t *testing.T) {
	p := newProject(t, single)
	wantIn(t, p.render(0, "--review"), "1. Commit the directory out", "2. To create the cluster, render again")
	wantNoNextSteps(t, p.render(0, "--review"))
}

func TestTheNextStepsOfEachPlatform(t *testing.T) {
	for name, step := range map[string]string{
		"libvirt": ". Create the machines from out/pools",
		"aws":     ". Create the network and the control-plane nodes",
		"azure":   ". Create the network and the control-plane nodes",
	} {
		p := newProject(t, "")
		guide := "docs/how-to/" + name + ".md"
		_, messages := p.run(0, "", "--config", "../../examples/"+name+"/cluster.yaml", "--out", p.path("out"))
		wantIn(t, messages, step, guide)
		_, err := os.Stat("../../" + guide)
		p.check(err)
	}
}
