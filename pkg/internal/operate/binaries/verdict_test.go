package binaries

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/renderer/renderer/pkg/internal/base/diag"
	"github.com/renderer/renderer/pkg/internal/model/trial"
)

func TestLastWords(t *testing.T) {
	const (
		info    = "I0101 10:00:00.000001       7 a.go:1] starting\n"
		failing = "E0101 10:00:00.000002       7 a.go:2] "
		noise   = info + failing + `"Unhandled Error" err="no watch"` + "\nFlag --a has been deprecated, it goes\n"
	)
	for log, want := range map[string]string{
		noise + failing + `"command failed" err="no \"a\" here" logger="x"`:     `no "a" here`,
		noise + failing + "\"command failed\" err=<\n\tone\n\ttwo\n >\n" + info: "one two",
		noise + failing + `"command failed" err="bad, path: &Config{A:1}"`:      "bad",
		noise + "F0101 10:00:00.000003       7 a.go:3] no way\ngoroutine 1:\n":  "no way",
		noise + "panic: too short\n\ngoroutine 1 [running]:\nmain.main()\n":     "too short",
		noise + "Usage:\n  program [flags]\nError: unknown flag: --b\n":         "unknown flag: --b",
		noise + failing + `"Cannot build" err="no range"`:                       "Cannot build: no range",
		"invalid value \"x\" for flag -a: parse error\nUsage:\n  etcd\n":        `invalid value "x" for flag -a: parse error`,
		`{"level":"warn","msg":"failed to verify flags","error":"too long"}`:    "too long",
		`{"level":"fatal","msg":"no listener"}` + "\n" + `{"msg":"closing"}`:    "no listener",
		`{"ts":1,"msg":"command failed","err":"no plugin"}`:                     "no plugin",
		info: "",
	} {
		if got := exitReason(log); got != want {
			t.Errorf("got %q, want %q, from:\n%s", got, want, log)
		}
	}
}

// The program complains of its bad flags, by their names or else by a count that gives nothing away.
func TestCulpritsAreTheBadFlags(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var p trial.Program
		var bad []int
		for i := range 1 + random.IntN(8) {
			value := "good"
			if i == 0 || random.IntN(4) == 0 {
				value = "bad"
			}
			p.Args = append(p.Args, fmt.Sprintf("--flag%d=%s", i, value))
		}
		random.Shuffle(len(p.Args), func(i, j int) { p.Args[i], p.Args[j] = p.Args[j], p.Args[i] })
		isGood := func(arg string) bool { return strings.HasSuffix(arg, "good") }
		for i, arg := range p.Args {
			p.Suspects = append(p.Suspects, trial.Suspect{Arg: arg})
			if !isGood(arg) {
				bad = append(bad, i)
			}
		}
		namesThem := random.IntN(2) == 0
		try := func(_ context.Context, p trial.Program) (trial.Verdict, error) {
			refused := slices.DeleteFunc(slices.Clone(p.Args), isGood)
			switch {
			case len(refused) == 0:
				return trial.Verdict{Outcome: trial.Passed}, nil
			case namesThem:
				return trial.Verdict{Outcome: trial.Exited, Message: fmt.Sprint(refused)}, nil
			}
			message := fmt.Sprintf("%d mistakes at 0x%x", len(refused), random.Int())
			return trial.Verdict{Outcome: trial.Exited, Message: message}, nil
		}
		if !namesThem {
			bad = bad[:1]
		}
		failure, _ := try(t.Context(), p)
		if got, err := culprits(t.Context(), p, failure, try); err != nil || !slices.Equal(got, bad) {
			t.Fatalf("%v, named %t: got %v, %v, want %v", p.Args, namesThem, got, err, bad)
		}
	}
}

func TestASlowMachineIsNoFlagsFault(t *testing.T) {
	p := trial.Program{Args: []string{"--a=ready"}, Suspects: []trial.Suspect{{Arg: "--a=ready"}}}
	slow := trial.Verdict{Outcome: trial.TimedOut, Message: "not ready"}
	for name, test := range map[string]struct {
		passes func(args int) bool
		want   int
	}{
		"always slow":        {func(int) bool { return false }, 0},
		"slow once":          {func(int) bool { return true }, 0},
		"slow with the flag": {func(args int) bool { return args == 0 }, 1},
	} {
		got, err := culprits(t.Context(), p, slow, func(_ context.Context, p trial.Program) (trial.Verdict, error) {
			if test.passes(len(p.Args)) {
				return trial.Verdict{Outcome: trial.Passed}, nil
			}
			return slow, nil
		})
		if err != nil || len(got) != test.want {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestProbe(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(map[string]int{"/ok": 200, "/closed": 401, "/early": 403, "/sick": 500}[r.URL.Path])
		_, _ = fmt.Fprint(w, "[+]ping ok\n[-]etcd failed: reason withheld\n")
	}))
	defer server.Close()
	for _, test := range []struct {
		path, expect string
		mustBeReady  bool
		want         string
		isFinal      bool
	}{
		{"/ok", "ping ok", true, "<nil>", false},
		{"/ok", "-controller ok", true, "has not begun", false},
		{"/sick", "", true, "500 Internal Server Error; etcd failed", false},
		{"/sick", "", false, "<nil>", false},
		{"/early", "", true, "403", false},
		{"/closed", "", false, "401", true},
	} {
		err := probe(t.Context(), trial.Probe{URL: server.URL + test.path, Expect: test.expect}, test.mustBeReady)
		if _, isFinal := errors.AsType[lockedOut](err); isFinal != test.isFinal || !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestVerdictOfAnObject(t *testing.T) {
	invalid := field.ErrorList{field.Required(field.NewPath("spec", "a"), "")}
	const untyped = "failed to create typed patch object (a/b; /v1, Kind=Pod): .spec.b: field not declared"
	refused := func(field, message string) trial.ObjectVerdict {
		return trial.ObjectVerdict{Causes: []trial.Cause{{Field: field, Message: message}}}
	}
	for err, want := range map[error]trial.ObjectVerdict{
		nil: {},
		apierrors.NewInvalid(schema.GroupKind{}, "b", invalid): refused("spec.a", "Required value"),
		apierrors.NewInternalError(errors.New(untyped)):        refused("spec.b", "field not declared"),
		apierrors.NewBadRequest("no"):                          refused("", "no"),
		apierrors.NewInternalError(errors.New("conversion webhook for a failed")): {
			Unchecked: "the API server has to ask a webhook about it",
		},
	} {
		if got, failure := verdictOf(err); failure != nil || !cmp.Equal(got, want) {
			t.Errorf("%v: got %+v, %v", err, got, failure)
		}
	}
	if _, err := verdictOf(os.ErrDeadlineExceeded); err == nil {
		t.Error("a server that does not answer has given a verdict")
	}
}

func TestFind(t *testing.T) {
	minors := map[string]string{"etcd": "3.6", "kubelet": "1.34", "kube-proxy": "1.34"}
	for _, test := range []struct {
		name, says string
		mode       os.FileMode
		want       string
	}{
		{"kubelet", "Kubernetes v1.34.3+site", 0o755, "1.34.3+site"},
		{"etcd", "etcd Version: 3.6.5\nGo Version: go1.26.1", 0o755, "3.6.5"},
		{"kubelet", "Kubernetes v1.33.9", 0o755, "is version 1.33.9, and the config's cluster runs 1.34"},
		{"kubelet", "Kubernetes v1.3.4", 0o755, "is version 1.3.4"},
		{"etcd", "etcd Version: 3.5.1", 0o755, "runs 3.6"},
		{"kubelet", "hello", 0o755, "prints no version"},
		{"kubelet", "Kubernetes v1.34.3", 0o644, "chmod +x"},
		{"kubectl", "", 0o755, "has none of etcd, kube-proxy, kubelet"},
	} {
		dir := t.TempDir()
		script := "#!/bin/sh\necho '" + test.says + "'\n"
		if err := os.WriteFile(filepath.Join(dir, test.name), []byte(script), test.mode); err != nil {
			t.Fatal(err)
		}
		found, err := Find(t.Context(), dir, minors)
		refusal, isBadInput := diag.As(err)
		isFound := err == nil && len(found) == 1 && found[test.name].Version == test.want
		isRefused := isBadInput && strings.Contains(refusal.Error(), test.want)
		if !isFound && !isRefused {
			t.Errorf("%+v: got %v, %v", test, found, err)
		}
	}
}
