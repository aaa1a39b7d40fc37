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
