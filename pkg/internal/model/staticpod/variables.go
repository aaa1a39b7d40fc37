package staticpod

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/renderer/renderer/pkg/internal/model/record"
)

// bind writes the node's own values in place of the variables that stand for them.
// A workload gets NODE_ADDRESS from the downward API; etcd, which is never a
// workload, also uses NODE_NAME and NODE_HOST, the address as a URL has it.
func bind(c *corev1.Container, node record.Node) {
	address := node.Addresses[0].String()
	urlHost := address
	if node.Addresses[0].Is6() {
		urlHost = "[" + address + "]"
	}
	// $$ comes first, so that an escaped reference stays text.
	values := strings.NewReplacer(
		"$$", "$$",
		"$(NODE_ADDRESS)", address,
		"$(NODE_HOST)", urlHost,
		"$(NODE_NAME)", node.Name,
	)
	for _, list := range [][]string{c.Command, c.Args} {
		for i := range list {
			list[i] = values.Replace(list[i])
		}
	}
	c.Env = slices.DeleteFunc(c.Env, func(env corev1.EnvVar) bool { return env.Name == "NODE_ADDRESS" })
	for i := range c.Env {
		c.Env[i].Value = values.Replace(c.Env[i].Value)
	}
}

// Literal escapes text so that a container gets it unchanged as an argument. The
// kubelet reads $(NAME) as a variable and $$ as $, and leaves any other $ alone.
func Literal(text string) string {
	var b strings.Builder
	for i := range len(text) {
		if strings.HasPrefix(text[i:], "$$") || strings.HasPrefix(text[i:], "$(") {
			b.WriteByte('$')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}
