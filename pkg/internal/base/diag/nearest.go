package diag

import (
	"fmt"
	"strings"
)

// Nearest returns the candidate that word is most likely a misspelling of, if any is close.
func Nearest(word string, candidates []string) (string, bool) {
	best := ""
	least := len(word)/3 + 2 // a candidate has to be closer than this
	for _, c := range candidates {
		if len(word) > len(c)+least || len(c) > len(word)+least {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(c)); d < least {
			best = c
			least = d
		}
	}
	return best, best != ""
}

// Suggest returns the end of a message that offers the nearest candidate, or "".
func Suggest(word string, candidates []string) string {
	if nearest, ok := Nearest(word, candidates); ok {
		return fmt.Sprintf("; did you mean %s?", nearest)
	}
	return ""
}

// distance counts the insertions, deletions, changes and swaps between a and b.
func distance(a, b string) int {
	var before []int
	last := make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row := make([]int, len(b)+1)
		row[0] = i
		for j := 1; j <= len(b); j++ {
			change := last[j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			row[j] = min(change, last[j]+1, row[j-1]+1)
			swapped := i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]
			if swapped {
				row[j] = min(row[j], before[j-2]+1)
			}
		}
		before = last
		last = row
	}
	return last[len(b)]
}
