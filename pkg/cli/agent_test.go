package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestAProgramOfTheAgentsFailsWithWhatItSaid(t *testing.T) {
	output, err := runProgram(t.Context(), strings.NewReader("archive"), "sh", "-c", "cat; echo no space >&2; exit 4")
	if string(output) != "archive" || fmt.Sprint(err) != "sh: exit status 4: no space" {
		t.Errorf("got %q and %v", output, err)
	}
}
