package machine

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	ignerrors "github.com/coreos/ignition/v2/config/shared/errors"
	"github.com/coreos/ignition/v2/config/v3_4/types"
	vpath "github.com/coreos/vcontext/path"
	"github.com/coreos/vcontext/report"
)

// judge calls Ignition's checks on the parts that a Machine has. Its validator finds them by reflection,
// which takes longer than all else in making a machine; a test holds the two to the same verdict.
func judge(cfg types.Config) report.Report {
	at := vpath.New("json")
	r := cfg.Validate(at)
	r.Merge(cfg.Storage.Validate(at))
	r.Merge(cfg.Systemd.Validate(at))
	seen := map[string]bool{}
	once := func(key string) vpath.ContextPath {
		if seen[key] {
			r.AddOnError(at.Append(key), ignerrors.ErrDuplicate)
		}
		seen[key] = true
		return at.Append(key)
	}
	for _, f := range cfg.Storage.Directories {
		r.Merge(f.Validate(once(f.Path)))
	}
	for _, f := range cfg.Storage.Files {
		r.Merge(f.Validate(once(f.Path)))
	}
	for _, u := range cfg.Systemd.Units {
		r.Merge(judgeUnit(u, once(u.Name)))
		for _, d := range u.Dropins {
			once(u.Name + ".d/" + d.Name)
		}
	}
	for _, user := range cfg.Passwd.Users {
		for _, key := range user.SSHAuthorizedKeys {
			once(user.Name + " " + string(key))
		}
	}
	return r
}

// acceptedUnits spares parsing those that most machines share.
var acceptedUnits sync.Map

func judgeUnit(u types.Unit, at vpath.ContextPath) (r report.Report) {
	key, _ := json.Marshal(u) // text and booleans always marshal
	if _, accepted := acceptedUnits.Load(string(key)); accepted {
		return r
	}
	r = u.Validate(at)
	for _, d := range u.Dropins {
		r.Merge(d.Validate(at.Append(d.Name)))
	}
	if len(r.Entries) == 0 {
		acceptedUnits.Store(string(key), true)
	}
	return r
}

func firstEntry(r report.Report) error {
	if len(r.Entries) == 0 {
		return nil
	}
	return fmt.Errorf("%s at %s", r.Entries[0].Message, r.Entries[0].Context)
}

// Check returns what Ignition has to say against a unit, in words that hold nothing of its contents.
func (u Unit) Check() error {
	if report := judge((&Machine{Units: []Unit{u}}).ignition()); len(report.Entries) > 0 {
		return errors.New(report.Entries[0].Message)
	}
	return nil
}
