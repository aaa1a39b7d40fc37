package e2e

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

// process is a pod's program, run without a kubelet.
type process struct {
	name, log string
	command   *exec.Cmd
}

// startPod runs a static pod's command line, unchanged, in a root that holds only
// the real program and what the pod mounts from hostRoot.
func startPod(t *testing.T, release tools.Release, manifest, hostRoot string) process {
	t.Helper()
	text, err := os.ReadFile(manifest)
	tools.Check(t, err)
	var pod corev1.Pod
	tools.Check(t, yaml.UnmarshalStrict(text, &pod))
	container := pod.Spec.Containers[0]

	root := t.TempDir()
	program := release.Program(t, container.Command[0])
	tools.Copy(t, program, filepath.Join(root, container.Command[0]))
	for _, library := range tools.Libraries(program) {
		tools.Copy(t, library, filepath.Join(root, library))
	}
	for _, mount := range container.VolumeMounts {
		isMounted := func(v corev1.Volume) bool { return v.Name == mount.Name }
		volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, isMounted)]
		target := filepath.Join(root, mount.MountPath)
		tools.Check(t, os.MkdirAll(target, 0o755))
		sandbox.Run(t, "mount", "--bind", filepath.Join(hostRoot, volume.HostPath.Path), target)
		t.Cleanup(func() { sandbox.Run(t, "umount", target) })
	}

	command := &exec.Cmd{
		Path: "/" + container.Command[0],
		Args: slices.Concat(container.Command, container.Args),
		Dir:  "/",
		Env:  []string{},
	}
	command.SysProcAttr = &syscall.SysProcAttr{Chroot: root}
	return startProcess(t, container.Name, command)
}

func startProcess(t *testing.T, name string, command *exec.Cmd) process {
	t.Helper()
	p := process{name, filepath.Join(t.TempDir(), "log"), command}
	log, err := os.Create(p.log)
	tools.Check(t, err)
	command.Stdout = log
	command.Stderr = log
	tools.Check(t, command.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(innermost(command), syscall.SIGKILL)
		_ = command.Wait()
		_ = log.Close()
		if lines := p.lines(t); t.Failed() {
			t.Logf("the end of the log of %s:\n%s", name, strings.Join(lines[max(len(lines)-15, 0):], "\n"))
		}
	})
	return p
}

// innermost returns the process to end. nsenter has to reap its own child, or that node could never end.
func innermost(command *exec.Cmd) int {
	if command.Args[0] != "nsenter" {
		return command.Process.Pid
	}
	parent := fmt.Sprintf("\nPPid:\t%d\n", command.Process.Pid)
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, name := range statuses {
		if status, _ := os.ReadFile(name); strings.Contains(string(status), parent) {
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(name)))
			return child
		}
	}
	return command.Process.Pid
}

// hasExited is true of a zombie, which it is until the test ends.
func (p process) hasExited() bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid))
	return strings.Contains(string(status), "State:\tZ")
}

func (p process) lines(t *testing.T) []string {
	t.Helper()
	text, err := os.ReadFile(p.log)
	tools.Check(t, err)
	return strings.Split(string(text), "\n")
}

// denials returns the lines that tell of a refusal by authentication or authorization.
func (p process) denials(t *testing.T) []string {
	t.Helper()
	return slices.DeleteFunc(p.lines(t), func(line string) bool {
		return !strings.Contains(line, "is forbidden: User") && !strings.Contains(line, "RBAC") &&
			!strings.Contains(line, "Unauthorized") && !strings.Contains(line, "Unable to authenticate")
	})
}

// startPlane runs the first control-plane node's etcd and bootstrap pods, and waits for the API.
// It also returns the directory with that node's files.
func startPlane(t *testing.T, release tools.Release, assets rendered.Output, name string) (string, []process) {
	root := assets.Unpack(t, name)
	tools.Check(t, os.CopyFS(filepath.Join(root, "etc/kubernetes/bootstrap-secrets"), os.DirFS(assets.Path("tls"))))
	processes := []process{startPod(t, release, filepath.Join(root, "etc/kubernetes/manifests/etcd.yaml"), root)}
	for _, file := range slices.Sorted(maps.Keys(rendered.Files(t, assets.Path("bootstrap-manifests")))) {
		processes = append(processes, startPod(t, release, assets.Path("bootstrap-manifests/"+file), root))
	}

	admin := client(t, assets.Path("auth/kubeconfig"))
	eventually(t, 2*time.Minute, "the API is ready", func() error {
		return admin.RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error()
	})
	return root, processes
}
