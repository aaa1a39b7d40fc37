package cli_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"filippo.io/age/armor"
)

var teamClusters = []string{"production", "staging"}

const teamBase = `apiVersion: renderer/v1
kind: ClusterConfig
kubernetes: "1.34"
machineDefaults:
  files: [{path: /etc/password, contents: {secretFile: password.age}}]
pools: [{name: workers}]
`

// clone is one person's copy of a team's repository.
type clone struct {
	project
	identity string
}

// team returns Ann's clone, which has rendered and pushed two clusters on one base, and Bo's, in which git
// converts line endings.
func team(t *testing.T) (ann, bo clone) {
	home := newProject(t, "")
	publicKeys := []string{home.newAgeKey("ann.key"), home.newAgeKey("bo.key")}
	home.shell("git init -q --bare -b main origin; git init -q -b main ann; git -C ann remote add origin ../origin")
	ann = clone{project{t, home.path("ann")}, home.path("ann.key")}
	ann.write("recipients.txt", strings.Join(publicKeys, "\n")+"\n")
	ann.encrypt("password.age", "hunter2", publicKeys...)
	ann.armor("password.age")
	ann.write("base.yaml", teamBase)
	for i, name := range teamClusters {
		own := fmt.Sprintf("name: %s\ncontrolPlane: {nodes: [{name: m0, address: 192.0.2.1%d}]}\n", name, i)
		ann.write(name+"/cluster.yaml", "extends: [../base.yaml]\n"+own)
		ann.renderBoth(name, "--new-secrets", "--recipient", ann.path("recipients.txt"))
	}
	ann.shell("git add -A; git commit -qm 'Add two clusters'; git push -q -u origin main")
	home.shell("git clone -q -c core.autocrlf=true origin bo")
	return ann, clone{project{t, home.path("bo")}, home.path("bo.key")}
}

// armor does what the manual's --armor does. Git takes a short binary file for text if it happens to have no zero byte.
func (c clone) armor(name string) {
	var armored strings.Builder
	w := armor.NewWriter(&armored)
	_, err := io.WriteString(w, c.read(name))
	c.check(errors.Join(err, w.Close()))
	c.write(name, armored.String())
}

func (c clone) flags(cluster, out string) []string {
	return []string{"--config", c.path(cluster + "/cluster.yaml"), "--out", c.path(cluster + "/" + out)}
}

func (c clone) renderReal(wantStatus int, cluster string, more ...string) string {
	c.t.Helper()
	args := append(c.flags(cluster, "assets"), "--secrets", c.path(cluster+"/secrets.age"), "--identity", c.identity)
	_, said := c.run(wantStatus, "", append(args, more...)...)
	return said
}

func (c clone) renderBoth(cluster string, more ...string) {
	c.t.Helper()
	c.renderReal(0, cluster, more...)
	c.run(0, "", append(c.flags(cluster, "review"), "--review")...)
}

func (c clone) addKeys(cluster, keys string) {
	c.write(cluster+"/cluster.yaml", c.read(cluster+"/cluster.yaml")+keys)
}

// wantSameAs renders each cluster, and expects the other clone's output and nothing to commit.
func (c clone) wantSameAs(other clone) {
	c.t.Helper()
	for _, name := range teamClusters {
		c.renderBoth(name)
		if names := changed(other.files(name+"/assets"), c.files(name+"/assets")); names != nil {
			c.t.Errorf("%s differs in %v", name, names)
		}
	}
	if status := c.shell("git status --porcelain"); status != "" {
		c.t.Errorf("git status:\n%s", status)
	}
}

func TestATeamKeepsItsClustersInGit(t *testing.T) {
	ann, bo := team(t)
	wantIn(t, bo.read("staging/secrets.age"), "\r\n")
	bo.wantSameAs(ann)

	bo.addKeys("staging", "api: {extraSANs: [bo.test]}\n")
	bo.renderBoth("staging")
	bo.shell("git add -A; git commit -qm 'Add a name'; git push -q")
	ann.shell("git pull -q")
	ann.wantSameAs(bo)

	history := ann.shell("git log --patch --text")
	for _, secret := range []string{" KEY-----", "AGE-SECRET-KEY", "hunter2", "/assets/"} {
		if strings.Contains(history, secret) {
			t.Errorf("git's history has %q", secret)
		}
	}
	_, said := ann.run(2, "", append(ann.flags("staging", "new"),
		"--secrets", ann.path("production/secrets.age"), "--identity", ann.identity)...)
	wantIn(t, said, "are those of the cluster production")

	ci := clone{project: project{t, t.TempDir()}}
	ci.shell("git clone -q '" + ann.path("../origin") + "' .")
	for _, name := range teamClusters {
		check := append([]string{"diff", "--review"}, ci.flags(name, "review")...)
		ci.run(0, "", "validate", "--config", ci.path(name+"/cluster.yaml"), "--strict")
		ci.run(0, "", check...)
		ci.addKeys(name, "network: {kubeProxy: nftables}\n")
		ci.run(1, "", check...)
	}
}

func TestATeamGetsOutOfAMergeConflict(t *testing.T) {
	ann, bo := team(t)
	ann.addKeys("staging", "api: {extraSANs: [ann.test]}\n")
	ann.renderReal(0, "staging")
	ann.shell("git commit -qam 'Add a name'; git push -q")
	bo.write("staging/cluster.yaml", "pki: {adminGeneration: 1}\r\n"+bo.read("staging/cluster.yaml"))
	bo.renderReal(0, "staging")
	wantIn(t, bo.shell("git commit -qam 'Replace the admin'; ! git pull --no-rebase"), "conflict in staging/secrets.age")

	conflicted := bo.read("staging/secrets.age")
	wantIn(t, bo.renderReal(2, "staging", "--new-secrets"), "staging/secrets.age: error: this has a merge conflict")
	if bo.read("staging/secrets.age") != conflicted {
		t.Error("the refusal changed the store")
	}
	bo.shell("git checkout -q --theirs staging/secrets.age")
	wantIn(t, bo.renderReal(0, "staging"), "issued admin.crt")
	bo.renderBoth("staging")
	bo.renderBoth("production")
	bo.shell("git add -A; git commit -qm Merge; git push -q")
	ann.shell("git pull -q")
	ann.wantSameAs(bo)
}

func TestABinaryFileThatGitHasConvertedIsCalledThat(t *testing.T) {
	p := newProject(t, single+"  files: [{path: /etc/password, contents: {secretFile: password.age}}]\n")
	p.encrypt("password.age", "hunter2", p.newAgeKey("key"))
	p.write("password.age", strings.ReplaceAll(p.read("password.age"), "\n", "\r\n"))
	wantIn(t, p.render(2, "--identity", p.path("key")), "line endings of this binary file", "age --armor")
}
