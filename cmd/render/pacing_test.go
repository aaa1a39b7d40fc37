package main

import (
	"strings"
	"testing"
)

func TestTheMemoryLimitLeavesRoomForGarbage(t *testing.T) {
	for live, want := range map[uint64]int64{50 << 20: memoryBudget, 100 << 20: memoryBudget, 1000 << 20: 1800 << 20} {
		if got := memoryLimit(live); got != want {
			t.Errorf("with %d bytes live: got %d, want %d", live, got, want)
		}
	}
}

func TestOnlyTheCommandsThatRunForGoodHaveNoBudget(t *testing.T) {
	for line, want := range map[string]bool{
		"guard":                  true,
		"serve --out assets":     true,
		"diff --config c.yaml":   false,
		"--config c --out serve": false,
		"":                       false,
	} {
		if got := isDaemon(strings.Fields(line)); got != want {
			t.Errorf("%q: got %t, want %t", line, got, want)
		}
	}
}
