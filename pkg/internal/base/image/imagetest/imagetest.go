// Package imagetest has stand-ins for programs, so that a test needs no compiler and is the same on every platform.
package imagetest

import (
	"debug/elf"
	"encoding/binary"
)

// Static returns the smallest file that passes for a static Linux program. It ends in text.
func Static(machine elf.Machine, text string) []byte { return program(machine, elf.PT_LOAD, text) }

// Dynamic returns a program that asks for a dynamic linker.
func Dynamic(machine elf.Machine) []byte { return program(machine, elf.PT_INTERP, "/lib/ld.so\x00") }

func program(machine elf.Machine, kind elf.ProgType, text string) []byte {
	var file struct {
		Header  elf.Header64
		Segment elf.Prog64
	}
	file.Header = elf.Header64{
		Ident:     [16]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
		Type:      uint16(elf.ET_EXEC),
		Machine:   uint16(machine),
		Phoff:     uint64(binary.Size(file.Header)),
		Phentsize: uint16(binary.Size(file.Segment)),
		Phnum:     1,
	}
	file.Segment = elf.Prog64{Type: uint32(kind), Off: uint64(binary.Size(file)), Filesz: uint64(len(text))}
	headers, _ := binary.Append(nil, binary.LittleEndian, file) // every field has a fixed size
	return append(headers, text...)
}
