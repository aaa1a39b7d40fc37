package status

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// Text returns the status for people: the cluster, a table of the machines, and then what is off about each.
func (s Status) Text() []byte {
	var text bytes.Buffer
	fmt.Fprintf(&text, "Cluster: %s\n", s.Cluster)
	line := func(title string, check Check) {
		fmt.Fprintf(&text, "%s: %s\n%s", title, check.State, problemLines(check.Problems))
	}
	line("Bootstrap", s.Bootstrap)
	line("API", s.API)
	if s.VIP != nil {
		line("Virtual IP", s.VIP.Check)
	}
	line("Objects", s.Objects)
	line("etcd", s.Etcd)
	line("Control plane", s.ControlPlane)
	line("Certificates", s.Certificates)
	for _, rotation := range s.Rotations {
		line("Rotation of "+string(rotation.Root), rotation.Check)
	}
	for _, pool := range s.Pools {
		line(fmt.Sprintf("Pool %s (%s)", pool.Name, pool.Deployment), pool.Check)
	}

	text.WriteString("\n")
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	rows := [][]string{{"MACHINE", "ROLE", "ADDRESS", "WANTED", "ACTUAL", "STATE"}}
	for _, m := range s.Machines {
		wanted := cmp.Or(m.WantedRevision, "-")
		rows = append(rows, []string{m.Name, string(m.Role), m.Address, wanted, cmp.Or(m.ActualRevision, "-"), m.State})
	}
	for _, row := range rows {
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // a buffer takes everything
	}
	_ = table.Flush()

	s.writeDetails(&text)
	return text.Bytes()
}

// writeDetails has machines of which the same is to be said share their lines.
func (s Status) writeDetails(text *bytes.Buffer) {
	var details []string
	machines := map[string][]string{}
	for _, m := range s.Machines {
		lines := problemLines(m.Problems)
		for _, note := range m.Notes {
			lines += "  note: " + note + "\n"
		}
		if machines[lines] == nil {
			details = append(details, lines)
		}
		machines[lines] = append(machines[lines], m.Name)
	}
	for _, lines := range slices.DeleteFunc(details, func(lines string) bool { return lines == "" }) {
		fmt.Fprintf(text, "\n%s:\n%s", strings.Join(machines[lines], ", "), lines)
	}
}

func problemLines(problems []Problem) string {
	var text strings.Builder
	for _, problem := range problems {
		text.WriteString("  " + problem.Message + "\n")
		for _, line := range problem.Log {
			text.WriteString("    | " + line + "\n")
		}
	}
	return text.String()
}
