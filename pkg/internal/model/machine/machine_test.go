package machine

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"testing"

	ignition "github.com/coreos/ignition/v2/config/v3_4"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/vincent-petithory/dataurl"
	"sigs.k8s.io/yaml"
)

func randomMachine(random *rand.Rand) *Machine {
	pieces := []string{"no", "010", " ", "\n", "#", ": ", `"`, "'", `\`, "$", "%", "é", "\x00", "\xff", "\r\n"}
	m := &Machine{Dirs: []Dir{{"/var/lib/a", 0o700}}}
	for i := range 1 + random.IntN(5) {
		f := File{Path: fmt.Sprintf("/etc/a: #%d", i), Mode: fs.FileMode(random.IntN(0o1000)), Data: []byte{}}
		for range random.IntN(6) {
			f.Data = append(f.Data, pieces[random.IntN(len(pieces))]...)
		}
		m.Files = append(m.Files, f)
		name := fmt.Sprint("u", i)
		m.Units = append(m.Units, []Unit{
			{Name: name + ".service", Contents: "[Install]\nWantedBy=a.target\n", Enabled: new(random.IntN(2) == 0)},
			{Name: name + ".timer", Dropins: []Dropin{{Name: "a.conf", Contents: "[Unit]\nDescription=no: #é\n"}}},
			{Name: name + ".socket", Masked: true},
		}[random.IntN(3)])
	}
	return m
}

// Each form is read here without this package's own decoders.
func TestBothEmittersGiveTheSameFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for range 100 {
		m, fromIgnition, fromCloudInit := randomMachine(random), map[string]string{}, map[string]string{}
		ign, err := m.Ignition()
		check(err)
		config, _, err := ignition.Parse(ign)
		check(err)
		for _, f := range config.Storage.Files {
			contents, err := dataurl.DecodeString(*f.Contents.Source)
			check(err)
			fromIgnition[f.Path] = fmt.Sprintf("%04o %s", *f.Mode, contents.Data)
		}
		for _, u := range config.Systemd.Units {
			if u.Contents != nil {
				fromIgnition["/etc/systemd/system/"+u.Name] = "0644 " + *u.Contents
			}
			for _, d := range u.Dropins {
				fromIgnition["/etc/systemd/system/"+u.Name+".d/"+d.Name] = "0644 " + *d.Contents
			}
		}

		cloud, err := m.CloudInit()
		check(err)
		var parsed struct {
			Files []struct {
				Path, Permissions string
				Content           []byte
			} `json:"write_files"`
		}
		check(yaml.Unmarshal(cloud, &parsed))
		for _, f := range parsed.Files {
			fromCloudInit[f.Path] = f.Permissions + " " + string(f.Content)
		}
		if diff := cmp.Diff(fromIgnition, fromCloudInit); diff != "" || len(fromIgnition) == 0 {
			t.Fatal(diff)
		}
		for _, text := range [][]byte{ign, cloud} {
			decoded, err := Decode(text)
			check(err)
			if diff := cmp.Diff(m, decoded, cmpopts.EquateEmpty()); diff != "" {
				t.Fatal(diff)
			}
		}
	}
}

func TestWhatIgnitionObjectsToIsRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for i, spoil := range []func(m *Machine){
		func(m *Machine) { m.Files = append(m.Files, m.Files[0]) },
		func(m *Machine) { m.Files[0].Path = "etc/a" },
		func(m *Machine) { m.Files[0].Mode = 0o4755 },
		func(m *Machine) { m.Files[0].Path = m.Dirs[0].Path },
		func(m *Machine) { m.Dirs[0].Path = "var" },
		func(m *Machine) { m.Units = append(m.Units, m.Units[0]) },
		func(m *Machine) { m.Units[0].Name = "a" },
		func(m *Machine) { m.Units[0].Contents = "[Unit" },
		func(m *Machine) { m.Units[0] = Unit{Name: "a.service", Contents: "[Unit]\n", Enabled: new(true)} },
		func(m *Machine) { m.Units[0].Dropins = []Dropin{{Name: "a"}} },
		func(m *Machine) { m.Units[0].Dropins = []Dropin{{Name: "a.conf"}, {Name: "a.conf"}} },
		func(m *Machine) {
			m.Units[0].Contents, m.Files[0].Path = "[Install]\nWantedBy=a\n", UnitDir+"/"+m.Units[0].Name
		},
		func(m *Machine) { m.Users = []User{{"core", []string{"a", "a"}}} },
	} {
		for range 5 {
			m := randomMachine(random)
			spoil(m)
			if _, err := m.Ignition(); err == nil {
				t.Errorf("case %d was accepted", i)
			}
		}
	}
}
