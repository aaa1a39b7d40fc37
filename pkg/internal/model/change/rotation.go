package change

import (
	"fmt"
	"slices"
	"time"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

// Two machines at neighbouring phases of a rotation accept each other, and two that are further apart may not. So
// a cluster goes on to another phase only once all of it is at the present one: every machine, and every credential
// that was handed out. It may go back to the phase that it came from at any time, unless it has dropped a version.

// RootProgress is how far a cluster has come with one root. It is stored with the cluster's objects, so that a
// restored snapshot also brings back what was still to do then. It only ever gains keys.
type RootProgress struct {
	// Stage is the one that a deploy has begun last, and From the one before that.
	Stage record.Stage `json:"stage"`
	From  record.Stage `json:"from,omitzero"`
	// Owed is true until the cluster's objects have followed the stage.
	Owed bool `json:"owed,omitempty"`
	// Restored is true from finding the objects several phases from the machines, until the pods have started anew.
	// They came back with the snapshot, and were given the CAs of its time.
	Restored bool `json:"restored,omitempty"`
	// Unwritten is true while etcd may have objects that another key than the signer has encrypted.
	Unwritten bool `json:"unwritten,omitempty"`
	// OldPods is when the newest pod was created that may know only the version before. It is nil until every new pod
	// gets what it needs.
	OldPods *time.Time `json:"oldPods,omitempty"`
}

// Enter returns the progress once a deploy has begun on a stage.
func (p RootProgress) Enter(root record.Root, want record.Stage) RootProgress {
	if p.Stage == want {
		return p
	}
	next := p
	next.From = p.Stage
	next.Stage = want
	next.Owed = true
	next.Restored = p.Restored || want.Step > p.Stage.Step+1 || want.Step < p.Stage.Step-1
	before := p.Stage.Like(want)
	after := want.Like(p.Stage)
	switchesSigner := before.Signer != after.Signer
	switch {
	case root == record.EncryptionRoot:
		next.Unwritten = p.Unwritten || switchesSigner
	case root == record.ServiceAccountRoot && switchesSigner:
		next.OldPods = nil
	case root != record.ServiceAccountRoot && Loses(after, before):
		next.OldPods = nil
	}
	return next
}

// EvictsPods reports whether the pods from before OldPods would not survive the next phase, or the one before.
func (p RootProgress) EvictsPods(root record.Root) bool {
	switch phase := p.Stage.Phase(); root {
	case record.CARoot:
		return phase == record.Switch || phase == record.Add && !p.Stage.CrossSigned
	case record.KubeletCARoot:
		return phase == record.Add
	case record.ServiceAccountRoot:
		return phase == record.Switch || phase == record.Add && p.From.Phase() == record.Switch
	}
	return false
}

// Loses reports whether some version is trusted at one stage, and no longer at the other.
func Loses(from, to record.Stage) bool {
	from, to = from.Like(to), to.Like(from)
	lost := func(id string) bool { return id != "" && !to.Trusts(id) }
	return lost(from.Signer) || lost(from.Other)
}

// Gate says whether a cluster may go to a stage.
type Gate struct {
	// Refusal says why it may not, or is empty.
	Refusal string
	// NeedsFinished is true if it may only once nothing is left to do for its present stage.
	NeedsFinished bool
}

// GateTo returns the gate from a cluster's progress to a stage. isAdopted is true if the machines that hold the root
// are all at that stage already, as after a restore, or after installs by hand.
func (p RootProgress) GateTo(root record.Root, want record.Stage, isAdopted bool) Gate {
	if p.Stage == want || isAdopted {
		return Gate{}
	}
	if refusal := whyNotNext(root, p.Stage, want); refusal != "" {
		return Gate{Refusal: refusal}
	}
	return Gate{NeedsFinished: want != p.From}
}

// whyNotNext says why a cluster or a machine cannot go from one stage to another, or returns "".
func whyNotNext(root record.Root, have, want record.Stage) string {
	rotate := "render rotate " + string(root)
	found := fmt.Sprintf("the rotation of %s is at the phase %s, and this output at %s", root, have, want)
	agree := have.Like(want).Trusts(want.Like(have).Signer) && want.Like(have).Trusts(have.Like(want).Signer)
	switch distance := want.Step - have.Step; {
	case have == want:
		return ""
	case distance > 1:
		return fmt.Sprintf("%s, which skips a phase; take the last one back with `%s --back`, and render", found, rotate)
	case distance < 0 && want.Step < have.Step-have.Step%record.PhasesPerRotation:
		return fmt.Sprintf("%s, which would trust a version again that has been dropped; "+
			"get the latest secrets, or go on with `%s`, and render", found, rotate)
	case distance < -1:
		return fmt.Sprintf("%s, which skips a phase; get the latest secrets, or run `%s --resume %s`, and render",
			found, rotate, newest(have))
	case distance == 0 || !agree:
		return fmt.Sprintf("the rotation of %s is to the version %s, and this output has another; get the latest secrets, "+
			"or take yours back with `%s --back`, and run `%[3]s --resume %[2]s`", root, newest(have), rotate)
	}
	return ""
}

// newest returns the ID of the version that a stage's rotation brings.
func newest(stage record.Stage) string {
	if stage.Phase() == record.Add {
		return stage.Other
	}
	return stage.Signer
}

// RotationBreaks returns what is wrong with giving a machine its next config.
func RotationBreaks(have, want record.Identity) []Breakage {
	var b breakages
	for _, root := range want.HeldRoots() {
		if refusal := whyNotNext(root, have.Roots[root], want.Roots[root]); refusal != "" {
			b.add(Rotation, "pki", "%s", refusal)
		}
	}
	return b
}

// Drops returns the roots of which a machine would cease to trust a version.
func Drops(have, want record.Identity) []record.Root {
	return slices.DeleteFunc(slices.Clone(want.HeldRoots()), func(root record.Root) bool {
		return !Loses(have.Roots[root], want.Roots[root])
	})
}

// compareRoots is for two outputs, of which the cluster may have either or neither.
func (p *Plan) compareRoots(before, after record.Stages) {
	for _, root := range record.Roots {
		have := before[root]
		want := after[root]
		switch {
		case have == want:
			continue
		case whyNotNext(root, have, want) != "":
			p.warn("the rotation of %s goes from the phase %s to %s, and `render deploy` takes a cluster "+
				"only to the phase before or after its own", root, have, want)
		}
		p.Rotations = append(p.Rotations, RootChange{Root: root, From: have.Phase(), To: want.Phase()})
	}
}

// RootChange is a step of a rotation.
type RootChange struct {
	Root record.Root  `json:"root"`
	From record.Phase `json:"from"`
	To   record.Phase `json:"to"`
}
