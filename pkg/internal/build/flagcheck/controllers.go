package flagcheck

import (
	"slices"
	"strings"

	"github.com/renderer/renderer/pkg/internal/model/cmdline"
)

// neededControllers make the pods of the cluster's own workloads.
var neededControllers = []string{"daemonset", "deployment", "replicaset", "serviceaccount"}

func controllers(line cmdline.Line) Problems {
	const name = "controllers"
	if !line.Has(name) {
		return nil
	}
	for _, controller := range neededControllers {
		if on, decidedBy := runsController(line.Items(name), controller); !on {
			flags := cmdline.Line{line.Listing(name, decidedBy), line.Last(name)}
			return errorAmong(flags, "--controllers leaves the %s controller off, and the cluster's own pods "+
				"need it; start the list with *, which stands for the usual controllers, and do not list -%[1]s",
				controller)
		}
	}
	return nil
}

// runsController also returns the item that names the controller, if one does. The first such item counts.
func runsController(items []string, controller string) (bool, string) {
	for _, item := range items {
		name, off := strings.CutPrefix(item, "-")
		if strings.TrimSuffix(name, "-controller") == controller {
			return !off, item
		}
	}
	return slices.Contains(items, "*"), "*"
}
