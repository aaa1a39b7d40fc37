package cli

import (
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"

	"github.com/renderer/renderer/pkg/internal/base/diag"
)

// Streams are a run's standard input, output and error. Out carries only the data asked for.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// print writes the data asked for, unless making it failed.
func (s Streams) print(data []byte, err error) error {
	if err == nil {
		_, err = s.Out.Write(data)
	}
	return err
}

// printLine writes a line of a plan. The work goes on even if no one reads it.
func (s Streams) printLine(line string) { _, _ = fmt.Fprintln(s.Out, line) }

// say writes a line for people. If standard error is gone, there is nowhere to say so.
func (s Streams) say(format string, args ...any) {
	_, _ = fmt.Fprintf(s.Err, format+"\n", args...)
}

// concurrentSay returns a say that several goroutines may call.
func (s Streams) concurrentSay() func(format string, args ...any) {
	var oneAtATime sync.Mutex
	return func(format string, args ...any) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		s.say(format, args...)
	}
}

func (s Streams) waiting(dir string) { s.say("waiting for another run to finish with %s", dir) }

func (s Streams) report(diagnostics diag.Diagnostics) {
	colour := takesColour(s.Err)
	for _, diagnostic := range diagnostics {
		s.say("%s", diagnostic.Format(colour))
	}
}

func takesColour(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(file.Fd()))
}
