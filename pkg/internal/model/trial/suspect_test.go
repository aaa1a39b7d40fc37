package trial

import (
	"slices"
	"testing"
)

func TestLikeliest(t *testing.T) {
	suspects := []Suspect{
		{Arg: "--v=2"},
		{Arg: "--max-pods=7"},
		{Arg: "--policy=/etc/kubernetes/audit.yaml"},
		{Keys: []string{"iptables", "minSyncPeriod"}, Value: []byte(`"1m"`)},
	}
	for message, want := range map[string][]int{
		"invalid value":                    {},
		"MaxPods must be over 2":           {1, 0},
		"cannot read /etc/kubernetes/x":    {},
		"in audit: bad stage":              {2},
		"Configuration.MinSyncPeriod is 7": {3, 1},
	} {
		if order, named := Likeliest(suspects, message); len(order) != len(suspects) || !slices.Equal(order[:named], want) {
			t.Errorf("%s: got %v, of which %d are named; want %v", message, order, named, want)
		}
	}
}

func TestWithoutASetting(t *testing.T) {
	const text = "a: {b: 1, c: 2}\nd: 3\n"
	p := Program{Files: map[string][]byte{"/f": []byte(text)}}
	for want, keys := range map[string][]string{
		`{"a":{"c":2},"d":3}`:       {"a", "b"},
		`{"d":3}`:                   {"a"},
		`{"a":{"b":1,"c":2},"d":3}`: {"d", "e"},
	} {
		got, err := p.Without(Suspect{File: "/f", Keys: keys})
		if err != nil || string(got.Files["/f"]) != want || string(p.Files["/f"]) != text {
			t.Errorf("%v: got %s, %v", keys, got.Files["/f"], err)
		}
	}
}
