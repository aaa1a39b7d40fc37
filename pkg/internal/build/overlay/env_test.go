package overlay

import (
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"
)

func loadEnv(env string) (string, error) {
	objects, err := Load(NewDir("addon", fstest.MapFS{
		"kustomization.yaml": {Data: []byte("configMapGenerator: [{name: a, namespace: a, envs: [a.env]}]")},
		"a.env":              {Data: []byte(env)},
	}))
	if err != nil {
		return "", err
	}
	text, err := objects[0].YAML()
	return string(text), err
}

func TestAnEnvFileIsReadHoweverItWasSaved(t *testing.T) {
	const clean = "# café\nA=é\n"
	want, err := loadEnv(clean)
	if err != nil || !strings.Contains(want, "A: é") {
		t.Fatalf("got %s, %v", want, err)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{utf16, "\ufeff# café\r\nA=é\r\n", "# caf\xe9\nA=é\n"} {
		if got, err := loadEnv(saved); got != want {
			t.Errorf("%q gives %s, %v", saved, got, err)
		}
	}
	for saved, cause := range map[string]string{
		"\nA=\xe9\n": "a.env:2: error: this line is not UTF-8",
		utf16[2:]:    "UTF-16",
	} {
		if _, err := loadEnv(saved); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v, want %s", saved, err, cause)
		}
	}
}

func TestNoValueOfASecretBecomesAKey(t *testing.T) {
	const kustomization = "secretGenerator: [{name: a, namespace: a, envs: [a.env]}]"
	wrapped := "KEY=" + strings.Repeat("aB3d", 16) + "\n"
	for env, line := range map[string]string{
		"A=b\nKEY=\"-----BEGIN KEY-----\nhunter2=\n-----END KEY-----\"\n": "2",
		"KEY=-----BEGIN KEY-----\nhunter2=\n-----END KEY-----\n":          "1",
		"KEY='first\nhunter2=second'\n":                                   "1",
		"KEY=first\\\nhunter2\n":                                          "2",
		"KEY={\n  \"password\": \"hunter2=\"\n}\n":                        "2",
		"KEY: hunter2\n":         "1",
		"hunter2\n":              "1",
		wrapped + "hunter2Abc==": "2",
		wrapped + "hunter2Abcd=": "2",
	} {
		_, err := Load(files{"kustomization.yaml": kustomization, "a.env": env}.dir())
		wantDiagnostics(t, err, "prod/a.env:"+line+" under files")
	}
	_, err := Load(files{"kustomization.yaml": "secretGenerator: [{name: a, literals: [hunter2Abc==]}]"}.dir())
	wantDiagnostics(t, err, "prod/kustomization.yaml:1 expected key=value")

	good := "# a comment\n\n" + wrapped + "TOKENID=\nA=\"open\nB=\"both\"\n  c.d-e=YQ==\n"
	if _, err := Load(files{"kustomization.yaml": kustomization, "a.env": good}.dir()); err != nil {
		t.Error(err)
	}
}
