package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
	"github.com/renderer/renderer/e2e/tree"
)

func coreFolder(t *testing.T) string { return tools.Module(t, tools.ClusterAPIModule) + "/core/config" }

func awsCRDs(t *testing.T) string {
	return tools.Module(t, "sigs.k8s.io/cluster-api-provider-aws/v2@v2.13.0") + "/config/crd/bases"
}

// crds returns those in a directory, of some resources or of all, with the label that a provider's release adds.
func crds(t *testing.T, folder, label string, resources ...string) map[string]string {
	files := tree.Files(t, folder)
	for name, text := range files {
		_, resource, _ := strings.Cut(strings.TrimSuffix(name, ".yaml"), "_")
		if filepath.Ext(name) != ".yaml" || len(resources) > 0 && !slices.Contains(resources, resource) {
			delete(files, name)
		} else if label != "" {
			files[name] = strings.Replace(text, "\nmetadata:\n", "\nmetadata:\n  labels: {"+label+"}\n", 1)
		}
	}
	if len(files) < max(len(resources), 1) {
		t.Fatalf("%s lacks the CRDs of %v", folder, resources)
	}
	return files
}

func TestCoreAWSObjectsAreAccepted(t *testing.T) {
	testObjectsAreAccepted(t, "aws", "ip-10-0-0-10.eu-west-1.compute.internal", crds(t, awsCRDs(t), "", "awsclusters", "awsmachinetemplates"))
}

// RENDER_LAB_AZURE_CRDS names a directory that has them, where the provider's Go module cannot be had.
func TestAzureObjectsAreAccepted(t *testing.T) {
	folder := os.Getenv("RENDER_LAB_AZURE_CRDS")
	if folder == "" {
		folder = tools.Module(t, "sigs.k8s.io/cluster-api-provider-azure@v1.26.0") + "/config/crd/bases"
	}
	testObjectsAreAccepted(t, "azure", "master-1", crds(t, folder, "", "azureclusters", "azureclusteridentities", "azuremachinetemplates"))
}

// testObjectsAreAccepted gives a real API server an example. RENDER_LAB_CONFIG names another config to take its pools/ from.
func testObjectsAreAccepted(t *testing.T, example, master string, definitions map[string]string) {
	maps.Copy(definitions, crds(t, coreFolder(t)+"/crd/bases", "", "clusters", "machinedeployments", "machinehealthchecks"))
	tools.Debian(t, "iproute2")
	tools.Release134.Program(t, "etcd")
	tools.Release134.Program(t, "kube-apiserver")
	renderer := tools.Renderer(t)
	if !sandbox.Enter(t) {
		return
	}
	sandbox.Run(t, "ip", "address", "add", "10.0.0.10/32", "dev", "lo")
	files, other := tree.Files(t, "../examples/"+example), t.TempDir()
	files["cluster.yaml"] = regexp.MustCompile(`(?m)^(api:\n.*|.*address: 10\.0\.[12]\.10.*)\n`).ReplaceAllString(files["cluster.yaml"], "") // one control-plane node
	assets := tree.Render(t, files)
	sandbox.Run(t, renderer, "--config", cmp.Or(os.Getenv("RENDER_LAB_CONFIG"), assets.Source+"/cluster.yaml"), "--out", other)
	startPlane(t, tools.Release134, assets, master)
	admin := restConfig(t, assets.Path("auth/kubeconfig"))

	pools := tree.Files(t, other+"/pools")
	for name, text := range pools {
		if strings.HasPrefix(name, "customresourcedefinition_") {
			definitions[name] = text
			delete(pools, name)
		}
	}
	createAll(t, admin, definitions)
	eventually(t, time.Minute, "the CRDs are served", func() error {
		_, lists, err := kubernetes.NewForConfigOrDie(admin).ServerGroupsAndResources()
		served := map[string]bool{}
		for _, list := range lists {
			for _, r := range list.APIResources {
				if strings.Contains(list.GroupVersion, "x-k8s.io") && !strings.Contains(r.Name, "/") {
					served[r.Name] = true
				}
			}
		}
		if err == nil && len(served) < len(definitions) {
			err = fmt.Errorf("only %v", served)
		}
		return err
	})
	createAll(t, admin, tree.Files(t, assets.Path("manifests")))
	createAll(t, admin, pools)
}
