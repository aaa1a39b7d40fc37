package boot

import (
	"bytes"
	"testing"
	"time"
)

func TestEachSeedingIsAnotherPodButARerunIsNot(t *testing.T) {
	pod, other := []byte("kind: Pod\nmetadata: {name: a}\n"), []byte("kind: Pod\nmetadata: {name: b}\n")
	seed := func(pod, seeded []byte, second int64) []byte {
		file, err := restamp(pod, seeded, time.Unix(second, 0))
		if err != nil {
			t.Fatal(err)
		}
		return file
	}
	first := seed(pod, nil, 1)
	if again := seed(pod, nil, 2); first == nil || bytes.Equal(first, again) {
		t.Errorf("after a withdrawal, the same pod was seeded:\n%s", again)
	}
	if rerun := seed(pod, first, 3); rerun != nil {
		t.Errorf("a rerun would restart the pod:\n%s", rerun)
	}
	if changed := seed(other, first, 4); !bytes.Contains(changed, []byte("name: b")) {
		t.Errorf("a changed pod was not seeded:\n%s", changed)
	}
}
