package main

import "testing"

func TestTheMemoryLimitLeavesRoomForGarbage(t *testing.T) {
	for live, want := range map[uint64]int64{50 << 20: memoryBudget, 100 << 20: memoryBudget, 1000 << 20: 1800 << 20} {
		if got := memoryLimit(live); got != want {
			t.Errorf("with %d bytes live: got %d, want %d", live, got, want)
		}
	}
}
