package systemd

import (
	"path"
	"slices"
	"strings"
)

// command is the words of one program's command line. The first may have prefixes, such as - to ignore a failure.
type command []word

const prefixes = "@-:+!|"

func (c command) program() string { return strings.TrimLeft(c[0].text, prefixes) }

// usesShell is true with the prefix |, for which systemd hands the line to a shell.
func (c command) usesShell() bool {
	return strings.Contains(strings.TrimSuffix(c[0].text, c.program()), "|")
}

// commandsIn splits a value at each lone semicolon.
func commandsIn(value string) []command {
	words, _ := splitWords(value)
	commands := []command{nil}
	for _, w := range words {
		if w == (word{text: ";"}) {
			commands = append(commands, nil)
			continue
		}
		commands[len(commands)-1] = append(commands[len(commands)-1], w)
	}
	return slices.DeleteFunc(commands, func(c command) bool { return len(c) == 0 })
}

// Programs returns the first word of each command that the unit runs.
func (u *Unit) Programs() []string {
	var programs []string
	for _, key := range []string{"ExecCondition", "ExecStartPre", "ExecStart", "ExecStartPost", "ExecStop"} {
		for _, a := range u.list(u.section(), key) {
			for _, c := range commandsIn(a.value) {
				programs = append(programs, c.program())
			}
		}
	}
	return programs
}

var shellOperators = []string{"|", "||", "&&", "&", ">", ">>", "2>", "2>&1", ">/dev/null", "2>/dev/null", "&>"}

func isShellOperator(w word) bool { return !w.quoted && slices.Contains(shellOperators, w.text) }

// checkCommandLine quotes no argument, and no word with a =, since either may hold a password.
func (u *Unit) checkCommandLine(a assignment) {
	if _, balanced := splitWords(a.value); !balanced {
		u.errorf(a.place, "%s: a quote is not closed, so systemd cannot read the command", a.key)
		return
	}
	for _, c := range commandsIn(a.value) {
		program := c.program()
		isRelative := strings.Contains(program, "/") && !isAbsolute(program)
		operator := slices.IndexFunc(c, isShellOperator)
		switch {
		case c.usesShell():
		case strings.Contains(program, "=") && !path.IsAbs(program):
			u.errorf(a.place, "%s: a command starts with its program; set a variable with Environment=", a.key)
		case strings.HasPrefix(program, "$"):
			u.errorf(a.place, "%s: systemd expands no variable in the name of a program; write out its path", a.key)
		case program == "" || isRelative || strings.HasSuffix(program, "/"):
			u.errorf(a.place, "%s: got %s, expected a program's absolute path, or a name without a slash",
				a.key, a.quote(program))
		case operator >= 0:
			u.warnf(a.place, "%s: no shell reads this line, so the program gets %s as an argument; write sh -c '…'",
				a.key, c[operator].text)
		}
	}
}

// Command returns the ExecStart of a service that has exactly one, and the path of the file that gives it.
func (u *Unit) Command() (line, file string) {
	starts := u.list("Service", "ExecStart")
	if len(starts) != 1 {
		return "", ""
	}
	return starts[0].value, starts[0].file.Path
}
