// Package status is `render status`: it says how a cluster and its machines are, against an output.
//
// It changes nothing, and says what it can while the API or any machine is down. Its JSON form is for programs,
// so a key is never renamed and no list is cut short.
package status

import (
	"context"
	"slices"
	"time"

	"github.com/renderer/renderer/pkg/internal/operate/survey"
)

// Status is all that one look has found.
type Status struct {
	Cluster string `json:"cluster"`
	// OK is true if nothing has a problem.
	OK        bool  `json:"ok"`
	Bootstrap Check `json:"bootstrap"`
	API       Check `json:"api"`
	// VIP is nil without api.vip.
	VIP          *VIP  `json:"vip,omitempty"`
	Objects      Check `json:"objects"`
	Etcd         Check `json:"etcd"`
	ControlPlane Check `json:"controlPlane"`
	Certificates Check `json:"certificates"`
	// Rotations has the roots that have been rotated.
	Rotations []Rotation `json:"rotations,omitempty"`
	Pools     []Pool     `json:"pools"`
	Machines  []Machine  `json:"machines"`
}

// Check is the state of one thing, in a phrase, and what is off about it.
type Check struct {
	State    string    `json:"state"`
	Problems []Problem `json:"problems"`
}

// Problem is one thing that is off.
type Problem struct {
	Message string `json:"message"`
	// Log has the last lines of the unit or the pod that it is about.
	Log []string `json:"log,omitempty"`
}

func newCheck(state string) Check { return Check{State: state, Problems: []Problem{}} }

func (c *Check) add(message string, log ...string) {
	c.Problems = append(c.Problems, Problem{Message: message, Log: log})
}

// Checker takes the status of one output's cluster.
type Checker struct {
	Surveyor survey.Surveyor
	// Build returns the id of the renderer that machines of an architecture should run, or "" if that is not known.
	Build func(arch string) string
	Now   time.Time
}

// Check looks at everything once. Whatever does not answer is part of the status, and no error.
func (c Checker) Check(ctx context.Context) (Status, error) {
	cluster, err := c.Surveyor.Survey(ctx)
	if err != nil {
		return Status{}, err
	}
	s := Status{
		Cluster:      c.Surveyor.Assets.Record.Name,
		Bootstrap:    checkBootstrap(cluster),
		API:          c.checkAPI(cluster),
		VIP:          c.checkVIP(ctx, cluster),
		Objects:      c.checkObjects(cluster),
		Etcd:         c.checkEtcd(cluster),
		ControlPlane: c.checkControlPlane(ctx, cluster),
		Certificates: c.checkCertificates(cluster),
		Rotations:    c.checkRotations(ctx, cluster),
		Pools:        c.checkPools(ctx, cluster),
	}
	checks := []Check{s.Bootstrap, s.API, s.Objects, s.Etcd, s.ControlPlane, s.Certificates}
	if s.VIP != nil {
		checks = append(checks, s.VIP.Check)
	}
	for _, rotation := range s.Rotations {
		checks = append(checks, rotation.Check)
	}
	for _, pool := range s.Pools {
		checks = append(checks, pool.Check)
	}
	for _, m := range cluster.Machines {
		machine := c.checkMachine(cluster, m)
		s.Machines = append(s.Machines, machine)
		checks = append(checks, machine.Check)
	}
	s.OK = !slices.ContainsFunc(checks, func(check Check) bool { return len(check.Problems) > 0 })
	return s, context.Cause(ctx)
}
