package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

// SuitePackages are the Debian packages whose programs go into the suite's images.
var SuitePackages = []string{"bind9-dnsutils", "busybox-static", "curl", "netcat-openbsd"}

// ImportSuiteImages gives running nodes a substitute for each image that the conformance tests use.
func (l *Lab) ImportSuiteImages(suite tools.Suite, nodes ...*Node) {
	images := suiteImages(l.t, l.release, suite)
	listed := sandbox.Run(l.t, suite.Program("e2e.test"), "--list-images")
	for name := range strings.FieldsSeq(listed) {
		if image, isUsed := images[kindOf(name)]; isUsed {
			l.importImage(image, name, nodes)
		}
	}
}

const documentRoot = "/usr/local/apache2/htdocs"

// suiteImages has them by the last part of their names.
func suiteImages(t testing.TB, release tools.Release, suite tools.Suite) map[string]Image {
	toolbox := toolboxLayer(t, suite)
	agnhost := func(command string) Image {
		programs := map[string]string{"/agnhost": suite.Program("agnhost")}
		return Image{base: toolbox, Programs: programs, Entrypoint: []string{"/agnhost"}, Cmd: []string{command}}
	}
	// As process 1, httpd itself would ignore SIGTERM.
	const serve = "trap exit TERM; httpd -f -h " + documentRoot + " & wait"
	webServer := Image{base: toolbox, Cmd: []string{"sh", "-c", serve}}
	alone := func(name string) Image {
		return Image{Programs: map[string]string{"/" + name: suite.Program(name)}, Entrypoint: []string{"/" + name}}
	}
	// One test wants the words of busybox's own /bin/sh. Those that need bash call it sh, and find that first.
	shells := map[string]string{"/bin/sh": "/bin/busybox", "/usr/bin/sh": "/bin/bash"}
	return map[string]Image{
		"agnhost":          agnhost("pause"),
		"busybox":          {base: toolbox, Programs: shells, Cmd: []string{"sh"}},
		"etcd":             {Programs: map[string]string{"/usr/local/bin/etcd": release.Program(t, "etcd")}},
		"httpd":            webServer,
		"jessie-dnsutils":  {base: toolbox, Cmd: []string{"sh"}},
		"nautilus":         agnhost("test-webserver"),
		"nginx":            webServer,
		"nonewprivs":       {base: toolbox, Cmd: []string{"nonewprivs"}},
		"pause":            alone("pause"),
		"sample-apiserver": alone("sample-apiserver"),
	}
}

// toolboxLayer has busybox, the programs of which the tests want more than busybox has, and the files that they read.
func toolboxLayer(t testing.TB, suite tools.Suite) []byte {
	root := t.TempDir()
	programs := map[string]string{
		"bin/busybox":        "/bin/busybox",
		"bin/sh":             "/bin/bash", // busybox's shell drops a variable with a dash in its name
		"bin/bash":           "/bin/bash",
		"usr/bin/curl":       "/usr/bin/curl",
		"usr/bin/dig":        "/usr/bin/dig",
		"usr/bin/getent":     "/usr/bin/getent",
		"usr/bin/nc":         "/bin/nc.openbsd",
		"usr/bin/nonewprivs": suite.Program("nonewprivs"),
	}
	for path, source := range programs {
		tools.Copy(t, source, filepath.Join(root, path))
		for _, library := range tools.Libraries(source) {
			tools.Copy(t, library, filepath.Join(root, library))
		}
	}
	sandbox.Run(t, "chroot", root, "/bin/busybox", "--install", "-s", "/bin")
	tools.Check(t, os.Symlink("agnhost", filepath.Join(root, "agnhost-2")))
	tools.Copy(t, suite.File(tools.SuiteCertificate), filepath.Join(root, "localhost.crt"))
	tools.Copy(t, suite.File(tools.SuiteKey), filepath.Join(root, "localhost.key"))
	files := map[string]string{
		"data.json":                  `{"image": "nautilus.jpg"}`,
		"etc/group":                  "root:x:0:\n",
		"etc/nsswitch.conf":          "hosts: files dns\n",
		"etc/passwd":                 "root:x:0:0::/:/bin/sh\n",
		documentRoot + "/index.html": "It works!\n",
	}
	for path, text := range files {
		rendered.Write(t, filepath.Join(root, path), []byte(text), 0o644)
	}
	sandbox.Run(t, "chmod", "--recursive", "a+rX", root)
	sandbox.Run(t, "chmod", "u+s", filepath.Join(root, "usr/bin/nonewprivs"))
	sandbox.Run(t, "mkdir", "--mode=1777", filepath.Join(root, "tmp"), filepath.Join(root, "uploads"))

	layer, err := exec.Command("tar", "--create", "--directory", root, ".").Output()
	tools.Check(t, err)
	return layer
}
