package config

import (
	"fmt"
	"strconv"
	"strings"
)

// Surge is how many machines a MachineDeployment may have beyond its size while it replaces them: a count, or a
// share of that size. The zero value leaves it to Cluster API, which adds one.
type Surge struct {
	amount  int
	percent bool
}

func (s *Surge) UnmarshalText(text []byte) error {
	digits, percent := strings.CutSuffix(string(text), "%")
	amount, err := strconv.ParseInt(strings.TrimSpace(digits), 10, 32)
	if err != nil || amount < 1 || percent && amount > 100 {
		return fmt.Errorf("got %q, expected a share from 1%% to 100%%, or a number of machines from 1 up", text)
	}
	*s = Surge{amount: int(amount), percent: percent}
	return nil
}

// String returns "" for the zero value.
func (s Surge) String() string {
	switch {
	case s.amount == 0:
		return ""
	case s.percent:
		return strconv.Itoa(s.amount) + "%"
	}
	return strconv.Itoa(s.amount)
}

func (s Surge) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// of returns how many machines are added to a deployment of this size. Cluster API rounds a share up.
func (s Surge) of(size int) int {
	if s.percent {
		return (size*s.amount + 99) / 100
	}
	return min(max(s.amount, 1), size)
}

// InZone returns the part of a pool's machines that is in one of its zones. The first zones take the remainder.
func (p Pool) InZone(index, total int) int {
	return (total + len(p.Spread) - 1 - index) / len(p.Spread)
}

// surgeOf returns the most machines that a pool has beyond its size. All of its zones roll at once.
func (c *Config) surgeOf(p Pool) int {
	_, most := c.Size(p)
	count := 0
	for i := range p.Spread {
		count += p.MaxSurge.of(p.InZone(i, max(most, 0)))
	}
	return count
}

// checkSurge warns if the pod range holds the cluster at rest, but not while all pools roll, as in an upgrade.
func (c *Config) checkSurge() {
	capacity, known := c.Network.nodeCapacity()
	atRest := c.mostNodes()
	rolling := atRest
	for _, p := range c.Pools {
		rolling += c.surgeOf(p)
	}
	if !known || atRest > capacity || rolling <= capacity {
		return
	}
	for _, p := range c.Pools {
		if p.MaxSurge != (Surge{}) && c.manages(p) {
			p.Source.At("maxSurge").Warnf("while its pools roll the cluster has up to %d nodes, and the pod range "+
				"holds %d; a machine beyond that is not Ready until another has gone", rolling, capacity)
		}
	}
}

// nodeCapacity returns for how many nodes the pod ranges have room.
func (n Network) nodeCapacity() (nodes int, known bool) {
	if !usable(n.PodCIDR) || len(n.NodeMask) != len(n.PodCIDR) {
		return 0, false
	}
	bits := 30 // more than any cluster has
	for i, pods := range n.PodCIDR {
		bits = min(bits, n.NodeMask[i]-pods.Bits())
	}
	return 1 << max(bits, 0), bits >= 0
}
