package rotation

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/agentapi"
	"github.com/renderer/renderer/pkg/internal/model/change"
	"github.com/renderer/renderer/pkg/internal/model/paths"
	"github.com/renderer/renderer/pkg/internal/model/pki"
	"github.com/renderer/renderer/pkg/internal/model/record"
	"github.com/renderer/renderer/pkg/internal/model/secrets"
	"github.com/renderer/renderer/pkg/internal/operate/deploy"
)

var plain deploy.Options

func TestNoOldCredentialOutlivesTheDrop(t *testing.T) {
	onWorld(t, dedicated, 0, func(w *world) {
		old := *w.hosts["m0"].Host
		before := &host{Host: &old}
		oldTokenKey := w.signerKeyID(before)
		oldJoinToken := w.joinTokens[0]

		w.want(w.phase("all"), "ready for the next `render rotate`: ca, etcd-ca,")
		w.want(w.status(), "ca: at the phase add, and ready for the next")
		w.want(w.phase("all"), "write the Secrets again", "renew the kubelet's certificate: m0, m1", "evicting")
		if w.snapshots != 0 {
			w.t.Errorf("%d snapshots before the drop", w.snapshots)
		}
		w.phase("all")
		w.want(w.status(), "ca: finished", "tokens: finished")
		w.want(w.deploy(plain), "Nothing to do.")

		now := w.hosts["m1"]
		for name, pair := range map[string][2][]byte{
			"client":      {before.key(pki.Guard, "guard.crt"), now.key(pki.APIServer, "ca.crt")},
			"aggregated":  {before.key(pki.Guard, "guard.crt"), []byte(w.data(aggregatedPath)["client-ca-file"])},
			"server":      {before.key(pki.APIServer, "apiserver.crt"), w.hosts["w0"].Files.Read(paths.ClusterCA)},
			"front proxy": {before.key(pki.APIServer, "front-proxy-client.crt"), now.key(pki.APIServer, "front-proxy-ca.crt")},
			"kubelet":     {before.Files.Read(paths.KubeletServerCert), now.key(pki.APIServer, "kubelet-ca.crt")},
			"etcd":        {before.key(pki.APIServer, "apiserver-etcd-client.crt"), w.hosts["e0"].key(pki.Etcd, "etcd-ca.crt")},
		} {
			if _, refused := errors.AsType[x509.UnknownAuthorityError](accepts(pair[0], pair[1])); !refused || len(pair[1]) == 0 {
				w.t.Errorf("the old certificate of the %s is not refused", name)
			}
		}
		trustsToken := slices.Contains(keyIDs(now.key(pki.APIServer, secrets.ServiceAccountPublicKey)), oldTokenKey)
		decrypts := slices.Contains(encryptionKeys(now), encryptionKeys(before)[0])
		if trustsToken || decrypts || slices.Contains(w.joinTokens, oldJoinToken) || w.snapshots != 1 {
			w.t.Errorf("an old key is still good, or there are %d snapshots", w.snapshots)
		}
	})
}

func TestAPhaseOutlastsALostLogin(t *testing.T) {
	onWorld(t, stacked, 0, func(w *world) {
		w.dropsLoginAfter = "s: bring the cluster's own objects along" // as it is begun, and not in the plan
		w.want(w.phase("ca"), "waiting for the control plane: ssh to ", "ready for the next")
	})
}

func TestEachPhaseSurvivesAKillAfterEachChange(t *testing.T) {
	onWorld(t, stacked, 0, func(w *world) {
		for _, args := range [][]string{{"all"}, {"all"}, {"all", "--back"}, {"all"}, {"all"}} {
			w.rotate(args...)
			w.render()
			// Some steps begin anew after a kill, so some runs have to get further than one change.
			for kills := 0; ; kills++ {
				said, err := w.tryDeploy(w.output, plain, 1+kills%5)
				if err == nil {
					break
				}
				if !errors.Is(err, errKilled) || kills > 100 {
					w.t.Fatalf("after %d kills: %v\n%s", kills, err, said)
				}
			}
		}
		w.want(w.status(), "ca: finished")
	})
}

func TestAWorkerThatIsOffHoldsTheDropUp(t *testing.T) {
	onWorld(t, stacked, 0, func(w *world) {
		w.phase("ca")
		w.phase("ca")
		w.setPower(false)
		w.rotate("ca")
		w.render()
		w.wantRefusal(w.output, plain, "from the phase switch to drop yet: w1 does not answer", "--allow rotation")
		w.want(w.status(), "at the phase switch\n", "this output is at the phase drop", "w1 does not answer")
		w.setPower(true)
		w.deploy(plain)
	})
}

func TestAWorkerThatMissedAPhaseCanBeLeftBehindAndCatchUp(t *testing.T) {
	onWorld(t, stacked, 0, func(w *world) {
		w.phase("ca")
		w.setPower(false)
		w.rotate("ca")
		w.render()
		permitted := deploy.Options{Allow: change.Permits{change.Rotation}}
		said, _ := w.tryDeploy(w.output, permitted, -1)
		w.want(said, "stays at the phase switch: w1 does not answer")
		w.rotate("ca")
		w.render()
		w.isCutOffOnPurpose = true
		said, _ = w.tryDeploy(w.output, permitted, -1)
		w.want(said, "warning: the rotation of ca goes on, although w1 does not answer")
		w.setPower(true)
		w.wantRefusal(w.output, plain, "on w1, the rotation of ca is at the phase add")
		w.deploy(permitted)
		w.site.API.Remove(podPath("agent-w1")) // it has been cut off, as the warning said
		w.runControllers()
		w.isCutOffOnPurpose = false
		w.checkTrust()
	})
}

func TestAPodWithNoControllerIsNamedAndLeftAlone(t *testing.T) {
	onWorld(t, stacked, 0, func(w *world) {
		w.pods["bare"] = &pod{name: "bare", node: "w0", isBare: true}
		w.runControllers()
		w.phase("service-account")
		w.want(w.phase("service-account"), "nothing would bring back the pod kube-system/bare")
		w.rotate("service-account")
		w.render()
		w.wantRefusal(w.output, plain, "kube-system/bare")
		w.site.API.Remove(podPath("bare"))
		w.deploy(plain)
	})
}

func TestTheNetworksPodsAreEvictedApartFromWorkloads(t *testing.T) {
	onWorld(t, stacked, 0, func(w *world) {
		w.pods["a-web"] = &pod{name: "a-web", node: "w0", replicaSet: "web"}
		w.runControllers()
		w.phase("service-account")
		said := w.phase("service-account") + "\n"
		w.want(said, "evicting kube-system/agent-w1\n", "evicting kube-system/a-web\n")
		if strings.Index(said, "evicting kube-system/a-web") < strings.LastIndex(said, "evicting kube-system/agent") {
			w.t.Errorf("the workload does not come last:\n%s", said)
		}
	})
}

func TestNoPodIsEvictedWhileNoControllerManagerLeads(t *testing.T) {
	onWorld(t, stacked, 0, func(w *world) {
		w.phase("service-account")
		w.rotate("service-account")
		w.render()
		w.hasNoLeader = true
		said, err := w.tryDeploy(w.output, plain, -1)
		w.want(fmt.Sprint(err), "waiting for a controller-manager to lead")
		if strings.Contains(said, "evicting") {
			w.t.Errorf("it has evicted:\n%s", said)
		}
		w.hasNoLeader = false
		w.want(w.deploy(plain), "evicting", "ready for the next")
	})
}

func TestEvictionsEndWithTheRoundInWhichTheLeaderStops(t *testing.T) {
	onWorld(t, stacked, 0, func(w *world) {
		for _, name := range []string{"web-1", "web-2"} {
			w.pods[name] = &pod{name: name, node: "w0", replicaSet: "web"}
		}
		w.runControllers()
		w.phase("service-account")
		w.rotate("service-account")
		w.render()
		w.leaderStopsWith = "web-1"
		said, err := w.tryDeploy(w.output, plain, -1)
		w.want(fmt.Sprint(err), "waiting for a controller-manager to lead")
		w.want(said, "kube-system/web-1")
		if strings.Contains(said, "kube-system/web-2") {
			w.t.Errorf("it has begun another round:\n%s", said)
		}
	})
}

func TestAPodThatMayNotBeEvictedHoldsUpNoOther(t *testing.T) {
	onWorld(t, stacked, 0, func(w *world) {
		for name, replicaSet := range map[string]string{"db": "db", "web-1": "web", "web-2": "web"} {
			w.pods[name] = &pod{name: name, node: "w0", replicaSet: replicaSet}
		}
		w.runControllers()
		w.phase("service-account")
		w.pods["db"].isProtected = true
		w.rotate("service-account")
		w.render()
		said, err := w.tryDeploy(w.output, plain, -1)
		w.want(fmt.Sprint(err), "two disruption budgets")
		w.want(said, "evicting kube-system/web-2")
		w.pods["db"].isProtected = false
		w.want(w.deploy(plain), "evicting kube-system/db\n", "ready for the next")
	})
}

func TestOutputsThatAreOutOfStep(t *testing.T) {
	onWorld(t, stacked, 0, func(w *world) {
		first := w.output
		w.rotate("ca")
		w.rotate("ca")
		w.render()
		w.wantRefusal(w.output, deploy.Options{Allow: change.Permits{change.Everything}}, "on m0, m1, the", "skips a phase")
		w.rotate("ca", "--back")
		w.render()
		w.wantRefusal(w.output, deploy.Options{Pools: []string{"workers"}}, "goes to the whole control plane first")
		w.deploy(plain)
		w.phase("ca")
		switched := w.output
		id := switched.Record.Roots[record.CARoot].Signer

		w.rotate("ca", "--back")
		w.want(w.rotate("ca", "--back"), "--resume "+id)
		w.render()
		w.wantRefusal(w.output, plain, "skips a phase", "render rotate ca --resume "+id)
		w.rotate("ca")
		w.render()
		w.wantRefusal(w.output, plain, "this output has another", "render rotate ca --resume "+id)
		w.rotate("ca", "--back")
		w.phase("ca", "--resume", id)
		w.phase("ca")
		w.phase("ca")
		w.wantRefusal(switched, plain, "that has been dropped")
		w.wantRefusal(first, plain, "that has been dropped")
	})
}

func TestARotationThatIsTakenBackLeavesNoTrace(t *testing.T) {
	onWorld(t, dedicated, 0, func(w *world) {
		before := w.output.Revision
		w.phase("all")
		w.phase("all")
		w.phase("all", "--back")
		w.phase("all", "--back")
		if w.output.Revision != before || w.status() != "" {
			w.t.Errorf("the revision was %s and is %s; status says %q", before, w.output.Revision, w.status())
		}
	})
}

// The API servers have been given the file with the dropped keys, as the manual says.
func TestADeployAfterARestore(t *testing.T) {
	onWorld(t, stacked, 0, func(w *world) {
		snapshot := w.output
		storedBy := w.storedBy
		pods := map[string]pod{}
		for name, p := range w.pods {
			pods[name] = *p
		}
		for _, root := range []string{"all", "all", "all", "encryption", "encryption", "encryption"} {
			w.phase(root)
		}
		w.site.SetRecord(snapshot, map[string]string{record.BootstrappedKey: "true"})
		w.storedBy = storedBy
		for _, h := range w.withRole(change.ControlPlane) {
			h.Put(paths.Keys+"/kube-apiserver/encryption.yaml", string(h.Files.Read(paths.RestoreKeys+"/encryption.yaml")))
		}
		for name, p := range pods {
			*w.pods[name] = p
		}
		w.leaveMark(w.hosts["m1"], agentapi.Request{}) // of the deploy that was the reason to restore
		w.podsAreRestored = true
		w.checkTrust()
		w.deploy(plain)
		if w.podsAreRestored {
			w.t.Error("nothing was applied")
		}
		if keys := encryptionKeys(w.hosts["m0"]); len(keys) != 1 {
			w.t.Errorf("the API server has %d keys", len(keys))
		}
	})
}

// ownCA writes one for the config's pki.ca, and returns that key.
func (w *world) ownCA(name string, mayHaveCAsBelow bool) string {
	key, err := pki.NewKey(record.ECDSAP256)
	w.check(err)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "our CA"},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(5, 0, 0),
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
		MaxPathLenZero:        !mayHaveCAsBelow,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	w.check(err)
	cert, err := x509.ParseCertificate(der)
	w.check(err)
	certText, keyText, err := pki.Pair{Cert: cert, Key: key}.Encode()
	w.check(err)
	w.write(name+".crt", string(certText))
	w.write(name+".key", string(keyText))
	return "pki: {ca: {cert: {file: " + name + ".crt}, key: {secretFile: " + name + ".key}}}\n"
}

// A CA that may have none below it cannot cross-sign, so pods have to know its successor before the switch.
func TestCAsOfTheUsersOwn(t *testing.T) {
	onWorld(t, stacked, 0, func(w *world) {
		config := w.path("cluster.yaml")
		for i, key := range []string{w.ownCA("a", true), w.ownCA("b", false), ""} {
			w.write("cluster.yaml", stacked+key)
			if i > 0 {
				_, messages := w.tryRotate("ca")
				w.want(messages, "and add --config")
			}
			evictsEarly := strings.Contains(w.phase("ca", "--config", config), "evicting")
			if evictsEarly != (key == "") {
				w.t.Errorf("rotation %d evicts at the add: %t", i+1, evictsEarly)
			}
			w.phase("ca")
			w.phase("ca")
			if key != "" {
				_, messages := w.tryRotate("ca", "--config", config)
				w.want(messages, "put the new one there first")
			}
		}
	})
}
