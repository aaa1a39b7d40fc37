package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

// The test driver lives in virsh's own process, so no daemon is involved.
func TestCoreLibvirtAcceptsEveryDomain(t *testing.T) {
	tools.Debian(t, "libvirt-clients", "libxml2-utils", "qemu-utils", "cloud-image-utils")
	host := filepath.Join(t.TempDir(), `a <b> & "c", 'é'`)
	config := strings.NewReplacer(
		"/var/lib/libvirt/images/desk", "'"+strings.ReplaceAll(host, "'", "''")+"'",
		"/var/lib/libvirt/images", filepath.Dir(host),
	).Replace(rendered.Files(t, "../examples/libvirt")["cluster.yaml"])
	config += "  - {name: arm, arch: arm64, os: fedora-coreos}\netcd: {disk: /dev/vdb}\n" +
		"delivery: {url: 'https://192.168.122.10:22623', firstMaster: true}\n"
	assets := rendered.Render(t, map[string]string{"cluster.yaml": config})
	domains, err := filepath.Glob(assets.Path("pools/*.xml"))
	if err != nil || len(domains) != 5 {
		t.Fatalf("got %v, %v", domains, err)
	}
	for _, image := range []string{"flatcar_production_qemu_image.img", "noble-server-cloudimg-amd64.img"} {
		sandbox.Run(t, "qemu-img", "create", "-f", "qcow2", filepath.Join(filepath.Dir(host), image), "1G")
	}
	script := strings.Replace(docsBlock(t, "how-to/libvirt.md", "## Create"), "/var/lib/libvirt/images/desk", `"$0"`, 1)
	command := exec.Command("sh", "-ec", "virsh() { command virsh -c test:///default \"$@\"; }\n"+script, host)
	command.Dir = filepath.Dir(assets.Dir)
	output, err := command.CombinedOutput()
	reserved := strings.Count(string(output), "Updated network")
	defined := strings.Count(string(output), "defined from")
	hasEveryDomain := reserved == len(domains) && defined == len(domains)
	if err != nil || !hasEveryDomain {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, domain := range domains {
		sandbox.Run(t, "virt-xml-validate", domain, "domain")
		for i := 1; ; i++ {
			nthFile := fmt.Sprintf("string((//@file)[%d])", i)
			file := strings.TrimSuffix(sandbox.Run(t, "xmllint", "--xpath", nthFile, domain), "\n")
			if file == "" && i > 2 {
				break
			}
			_, err := os.Stat(file)
			tools.Check(t, err)
		}
	}
}
