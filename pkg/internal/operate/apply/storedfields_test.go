package apply_test

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/renderer/renderer/pkg/internal/base/asset"
	"github.com/renderer/renderer/pkg/internal/model/object"
	"github.com/renderer/renderer/pkg/internal/operate/kube/kubetest"
)

const (
	onAzure = `apiVersion: renderer/v1
kind: ClusterConfig
name: demo
kubernetes: "1.35"
api: {endpoint: api.example.com}
platform:
  azure:
    location: westeurope
    subscriptionID: &id 01234567-89ab-cdef-0123-456789abcdef
    tenantID: *id
    clientID: *id
    resourceGroup: demo
    vnet: demo
    subnet: nodes
delivery: {url: "https://config.example.com"}
controlPlane:
  nodes: [{name: m0, address: 10.0.0.10}]
pools: [{name: web, azure: {vmSize: Standard_D2s_v5, spot: true, spotMaxPrice: 0.05}}]
`
	azureObjects = "/apis/infrastructure.cluster.x-k8s.io/v1beta1/namespaces/render-pools/"
)

var bothProviders = append(slices.Clone(clusterAPI),
	definition("infrastructure.cluster.x-k8s.io", "v1beta1", "AzureCluster"),
	definition("infrastructure.cluster.x-k8s.io", "v1beta1", "AzureClusterIdentity"),
	definition("infrastructure.cluster.x-k8s.io", "v1beta1", "AzureMachineTemplate"),
)

// edited returns an output with a text replaced in the one object of a kind in pools/.
func edited(t *testing.T, files asset.Set, kind, old, text string) asset.Set {
	t.Helper()
	files = maps.Clone(files)
	for name, file := range files {
		isOfKind := strings.HasPrefix(name, asset.Pools+"/render-pools_"+kind+"_")
		if isOfKind && bytes.Contains(file.Data, []byte(old)) {
			files[name] = asset.File{Data: bytes.Replace(file.Data, []byte(old), []byte(text), 1)}
			return files
		}
	}
	t.Fatalf("no %s has %q", kind, old)
	return nil
}

func TestANewEndpointLeavesTheProvidersClusterAlone(t *testing.T) {
	for kind, test := range map[string]struct{ config, path string }{
		"awscluster":   {withPool, cloudCluster},
		"azurecluster": {onAzure, azureObjects + "azureclusters/demo"},
	} {
		files := slim(render(t, test.config, bothProviders...))
		const api = "endpoint: new.example.com, extraSANs: [api.example.com]"
		moved := slim(render(t, strings.Replace(test.config, "endpoint: api.example.com", api, 1), bothProviders...))
		const endpoint = "spec:\n  controlPlaneEndpoint: {host: api.example.com, port: 6443}\n"
		ofFirstRelease := edited(t, files, kind, "spec:\n", endpoint)
		for host, first := range map[string]asset.Set{"": files, "api.example.com": ofFirstRelease} {
			c := bootstrap(t, first)
			c.apply(first).succeeds()
			wantEqual(t, "what an upgrade would change", c.dryRun(files).succeeds().printed, nil)
			for _, line := range c.dryRun(moved).succeeds().printed {
				if strings.Contains(strings.ToLower(line), kind) {
					t.Errorf("the dry run says: %s", line)
				}
			}
			for _, path := range c.apply(moved).succeeds().deletions() {
				wantIn(t, path, "machinetemplates/")
			}
			hostAt := func(path string) string {
				return kubetest.Read[infrastructure](c.Server, path).Spec.ControlPlaneEndpoint.Host
			}
			wantEqual(t, "the endpoint of the "+kind, hostAt(test.path), host)
			wantEqual(t, "the Cluster's endpoint", hostAt(capiCluster), "new.example.com")

			// A bootstrap that is run again takes another way to the API.
			check(t, c.applier(moved, t.Logf).ApplyDirs(t.Context(), asset.Pools))
			wantEqual(t, "the endpoint after a bootstrap", hostAt(test.path), host)
		}
	}
}

func TestASpotPriceKeepsItsStoredSpelling(t *testing.T) {
	files := slim(render(t, onAzure, bothProviders...))
	for stored, want := range map[string]string{"0.05": "0.05", "50m": "50m", "60m": "0.05"} {
		first := edited(t, files, "azuremachinetemplate", `"0.05"`, `"`+stored+`"`)
		c := bootstrap(t, first)
		c.apply(first).succeeds()
		changes := c.dryRun(files).succeeds().printed
		wantEqual(t, "the dry run sees a change from "+stored, len(changes) > 0, stored != want)
		c.apply(files).succeeds()
		var prices []string
		for path, content := range c.state() {
			if strings.HasPrefix(path, azureObjects+"azuremachinetemplates/") {
				prices = append(prices, object.TextAt(content, "spec", "template", "spec", "spotVMOptions", "maxPrice"))
			}
		}
		wantEqual(t, "the price after "+stored, prices, []string{want})
	}
}
