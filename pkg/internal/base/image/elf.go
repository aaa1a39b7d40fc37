package image

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
)

// The few fields of ELF that matter are read here, which keeps debug/elf and its decompressors out of the image.
const (
	headerSize  = 64
	segmentSize = 56

	// Offsets in the header.
	atClass        = 4
	atByteOrder    = 5
	atABI          = 7
	atMachine      = 18
	atSegments     = 32
	atSegmentCount = 56

	// Offsets in a segment's header.
	atSegmentStart  = 8
	atSegmentLength = 32

	class64      = 2
	littleEndian = 1
	abiSystemV   = 0
	abiLinux     = 3
	// interpreter is the type of the segment that names the dynamic linker.
	interpreter = 3
)

var (
	architectures = map[uint16]string{62: "amd64", 183: "arm64"}
	// machO are the first bytes of a 64-bit program for macOS, and of a universal one.
	machO = []string{"\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}

	errCutShort = errors.New("the program is cut short or damaged")
)

// ArchOf returns amd64 or arm64 for a Linux program. For any other file, the error says what it is.
func ArchOf(program []byte) (string, error) {
	magic := string(program[:min(4, len(program))])
	switch {
	case slices.Contains(machO, magic):
		return "", errors.New("the program is for macOS, and machines run Linux")
	case bytes.HasPrefix(program, []byte("\x1f\x8b")):
		return "", errors.New("this is a compressed archive, not a program; unpack it first")
	case magic != "\x7fELF":
		return "", errors.New("this is not a Linux program")
	case len(program) < headerSize:
		return "", errCutShort
	case program[atABI] != abiSystemV && program[atABI] != abiLinux:
		return "", errors.New("the program is for another system than Linux")
	}
	arch, known := architectures[binary.LittleEndian.Uint16(program[atMachine:])]
	wordsMatch := program[atClass] == class64 && program[atByteOrder] == littleEndian
	if !known || !wordsMatch {
		return "", errors.New("the program is for neither amd64 nor arm64")
	}
	return arch, nil
}

// CheckStatic refuses a file that could not run alone in an empty image.
func CheckStatic(program []byte) error {
	if _, err := ArchOf(program); err != nil {
		return err
	}
	count := uint64(binary.LittleEndian.Uint16(program[atSegmentCount:]))
	table, whole := section(program, binary.LittleEndian.Uint64(program[atSegments:]), count*segmentSize)
	if !whole || count == 0 {
		return errCutShort
	}
	for segment := range slices.Chunk(table, segmentSize) {
		if binary.LittleEndian.Uint32(segment) == interpreter {
			return errors.New("the program is dynamically linked, and the image has no C library")
		}
		start := binary.LittleEndian.Uint64(segment[atSegmentStart:])
		length := binary.LittleEndian.Uint64(segment[atSegmentLength:])
		if _, whole := section(program, start, length); !whole {
			return errCutShort
		}
	}
	return nil
}

// section returns a part of a file, and reports whether the file has all of it.
func section(file []byte, start, length uint64) ([]byte, bool) {
	size := uint64(len(file))
	if start > size || length > size-start {
		return nil, false
	}
	return file[start : start+length], true
}
