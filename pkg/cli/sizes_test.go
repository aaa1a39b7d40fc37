package cli_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

func (p project) validate(wantStatus int) string {
	p.t.Helper()
	_, messages := p.run(wantStatus, "", "validate", "--config", p.path("cluster.yaml"))
	return messages
}

func TestWhatIsTooLargeForTheAPIIsRefused(t *testing.T) {
	const (
		mebibyte = 1 << 20
		named    = "metadata: {name: a, namespace: a}, "
		custom   = "{apiVersion: a.test/v1, kind: A, " + named + "spec: %s}"
	)
	plain := func(size int) string { return strings.Repeat("x", size) }
	encoded := func(size int) string { return base64.StdEncoding.EncodeToString(make([]byte, size)) }
	for _, c := range []struct {
		object string
		value  func(size int) string
		most   int
		config string
	}{
		{"{apiVersion: v1, kind: ConfigMap, " + named + "data: {a: %s, b: c}}", plain, mebibyte - 1, ""},
		{"{apiVersion: v1, kind: ConfigMap, " + named + "binaryData: {a: %s}}", encoded, mebibyte, ""},
		{"{apiVersion: v1, kind: Secret, " + named + "data: {a: %s}, stringData: {b: c}}", encoded, mebibyte - 1, ""},
		{"{apiVersion: v1, kind: Secret, " + named + "stringData: {%s: c}}", plain, 253, ""},
		{"{apiVersion: v1, kind: Namespace, metadata: {name: a, annotations: {a: %s}}}", plain, 256<<10 - 1, ""},
		{"{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {a: %s}}}", plain, 63, ""},
		{"{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", plain, 63, ""},
		{"{apiVersion: batch/v1, kind: Job, " + named + "spec: {template: {metadata: {annotations: {a: %s}}, " +
			"spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}",
			plain, 256<<10 - 1, ""},
		{custom, plain, mebibyte*3/2 - 87, ""},
		{custom, plain, 2*mebibyte - 87, "etcd: {extraArgs: [--max-request-bytes=9000000]}"},
	} {
		t.Run(c.object, func(t *testing.T) {
			p := newProject(t, single+"addons: [a.yaml]\n"+c.config)
			p.write("a.yaml", fmt.Sprintf(c.object, c.value(c.most)))
			p.validate(0)
			p.write("a.yaml", fmt.Sprintf(c.object, c.value(c.most+1)))
			said := strings.ReplaceAll(p.validate(2), "no more than", "at most") // Kubernetes' own words
			wantIn(t, said, "a.yaml:1: error", "at most")
		})
	}
}

func TestTheRecordHasToFitItsConfigMap(t *testing.T) {
	const ranges = "network: {podCIDR: 10.128.0.0/9}"
	var nodes strings.Builder
	for i := range 16_000 {
		fmt.Fprintf(&nodes, "{name: w%d%s},", i, strings.Repeat("a", 55))
	}
	p := newProject(t, single+"pools: [{name: p, nodes: ["+nodes.String()+"]}]\n"+ranges)
	wantIn(t, p.validate(2), "cluster.yaml:8:", "cluster-config lists every named node")
}
