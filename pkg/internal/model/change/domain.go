package change

import (
	"bytes"
	"encoding/xml"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/base/asset"
)

// compareDomains compares what libvirt is told of the machine.
func (m *Machine) compareDomains(before, after State) {
	domain := path.Join(asset.Pools, m.Name+".xml")
	if before.Files[domain].Data == nil || after.Files[domain].Data == nil {
		return
	}
	if !sameOnceBooted(before.Files[domain].Data, after.Files[domain].Data) {
		m.note(Reboot, "its domain changes; define %s again, then shut the machine down and start it", domain)
	}
	if !slices.Equal(before.disks[m.Name], after.disks[m.Name]) {
		m.note(Replace, "the place, size or image of its disks changes")
	}
}

// disksByDomain returns the lines of an output's list of disks.
func disksByDomain(output asset.Set) map[string][]string {
	disks := map[string][]string{}
	for line := range strings.Lines(string(output[asset.Pools+"/disks.txt"].Data)) {
		file, _, _ := strings.Cut(line, "\t")
		domain := strings.TrimSuffix(strings.TrimSuffix(path.Base(file), ".qcow2"), "_etcd")
		disks[domain] = append(disks[domain], line)
	}
	return disks
}

// xmlElement is any element of a libvirt domain.
type xmlElement struct {
	XMLName    xml.Name
	Attributes []xml.Attr   `xml:",any,attr"`
	Text       string       `xml:",chardata"`
	Children   []xmlElement `xml:",any"`
}

// sameOnceBooted reports whether two domains are the same to a machine that has booted. That leaves out their
// sysinfo, which names the file that Ignition reads at the first boot.
func sameOnceBooted(before, after []byte) bool {
	if bytes.Equal(before, after) {
		return true
	}
	var was, is xmlElement
	if xml.Unmarshal(before, &was) != nil || xml.Unmarshal(after, &is) != nil {
		return false
	}
	isSysinfo := func(e xmlElement) bool { return e.XMLName.Local == "sysinfo" }
	was.Children = slices.DeleteFunc(was.Children, isSysinfo)
	is.Children = slices.DeleteFunc(is.Children, isSysinfo)
	return reflect.DeepEqual(was, is)
}
