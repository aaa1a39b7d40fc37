// Package inventory is an output's inventory.json: which machines there are, and which file each boots from.
//
// It holds nothing secret, and is the same in a review output. Other people's programs read it, so it only ever
// gains keys, and every item of a list has all of its keys, as Terraform needs.
package inventory

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/renderer/renderer/pkg/internal/model/machine"
)

// Inventory lists the machines of one cluster.
type Inventory struct {
	Cluster string `json:"cluster"`
	// RendererImage is the name by which control-plane nodes and etcd nodes run the renderer's image.
	RendererImage string `json:"rendererImage"`
	// Machines are the named ones: the control-plane nodes, the dedicated etcd nodes, and each pool's.
	Machines []Machine `json:"machines"`
	// Pools are in the order of their names.
	Pools []Pool `json:"pools"`
}

// Role is what a machine is for. A control-plane node that also runs etcd is ControlPlane.
type Role string

// The roles.
const (
	ControlPlane Role = "control-plane"
	Etcd         Role = "etcd"
	Worker       Role = "worker"
)

// Machine is one that the config names.
type Machine struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Pool is "" unless it is a worker.
	Pool string `json:"pool"`
	// Address is the first of Addresses, or "" if the config gives none.
	Address   string   `json:"address"`
	Addresses []string `json:"addresses"`
	Boot
}

// Pool stands for the workers that boot a pool's own config.
type Pool struct {
	Name string `json:"name"`
	// Managed is true if Cluster API creates them.
	Managed bool `json:"managed"`
	Boot
}

// Boot is what a machine boots.
type Boot struct {
	OS   machine.OSName `json:"os"`
	Arch string         `json:"arch"`
	// User is the usual account of the OS.
	User string `json:"user"`
	// Config and Pointer are paths in a real output. Pointer is "" if there is none.
	Config  string `json:"config"`
	Pointer string `json:"pointer"`
}

const layout = `{
  "cluster": %s,
  "rendererImage": %s,
  "machines": %s,
  "pools": %s
}
`

// Encode returns the file. Each machine and pool has one line, so that a diff shows each change with its name.
func (i Inventory) Encode() []byte {
	return fmt.Appendf(nil, layout,
		compact(i.Cluster), compact(i.RendererImage), itemToALine(i.Machines), itemToALine(i.Pools))
}

func compact[T string | Machine | Pool](value T) []byte {
	text, _ := json.Marshal(value) // strings and booleans always marshal
	return text
}

func itemToALine[T Machine | Pool](items []T) []byte {
	if len(items) == 0 {
		return []byte("[]")
	}
	var lines [][]byte
	for _, item := range items {
		lines = append(lines, compact(item))
	}
	return fmt.Appendf(nil, "[\n    %s\n  ]", bytes.Join(lines, []byte(",\n    ")))
}
