package lab

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renderer/renderer/e2e/rendered"
	"github.com/renderer/renderer/e2e/sandbox"
	"github.com/renderer/renderer/e2e/tools"
)

// NewWithVMs is New for a test that boots virtual machines of these styles.
func NewWithVMs(t *testing.T, release tools.Release, styles ...Style) *Lab {
	tools.Debian(t, "debootstrap", "qemu-utils", "e2fsprogs", "dnsmasq-base", "gcc", "libblkid-dev")
	bootFiles(t)
	emulatorRoot(t)
	for _, style := range styles {
		style.image(t)
	}
	return New(t, release)
}

// For returns the same lab for a subtest, which may render a cluster of its own and run beside others.
func (l *Lab) For(t *testing.T) *Lab {
	own := *l
	own.t = t
	return &own
}

// VM is a machine with a kernel and disks of its own, which QEMU emulates. The test is its firmware and its boot
// loader, and reaches it only as an operator would, by ssh. The end of the test switches it off.
type VM struct {
	VMSpec

	lab    *Lab
	dir    string
	qemu   *exec.Cmd // nil while it is off
	exited chan struct{}
	booted bool
	// dataSource is the directory that cloud-init fetches the config from, at dataSourceURL.
	dataSource, dataSourceURL string
}

// VMSpec describes a virtual machine.
type VMSpec struct {
	Name  string
	Style Style
	// Number gives its cards their MAC addresses.
	Number int
	// Address is where ssh finds it, with the key of Operator.
	Address  string
	Operator Operator
	// Config is the path of an Ignition config or a cloud-config. cloud-init needs ServeDHCP to fetch it.
	Config string
	// CPUs is 1 if not set.
	CPUs int
	// HasImages gives containerd the images of the rendered cluster's pods.
	HasImages bool
}

// The hardware of every virtual machine: two cards on the lab's switch, and two blank disks.
const (
	FirstCard  = "ens2"
	SecondCard = "ens3"
	DataDisk   = "/dev/disk/by-id/virtio-data"
	SpareDisk  = "/dev/disk/by-id/virtio-spare"
)

var (
	cards      = []string{FirstCard, SecondCard}
	blankDisks = []string{"data", "spare"}
)

// NewVM returns a machine that is still off.
func (l *Lab) NewVM(spec VMSpec) *VM {
	t := l.t
	vm := &VM{VMSpec: spec, lab: l, dir: t.TempDir()}
	image := spec.Style.image(t)
	vm.addDisk("root", image.disk())
	vm.addDisk(imagesLabel, l.imagesDisk(spec.HasImages))
	for _, name := range blankDisks {
		sandbox.Run(t, "qemu-img", "create", "-f", "qcow2", vm.disk(name), "1G")
	}
	rendered.Write(t, vm.path("console"), nil, 0o644)
	appendTo(t, l.knownHosts(), spec.Address+" "+string(read(t, image.hostKey())))
	for i := range cards {
		l.ip("tuntap add "+vm.tap(i)+" mode tap", "link set "+vm.tap(i)+" master "+bridge+" up")
	}
	if spec.Style.cloudInit {
		vm.serveDataSource()
	}
	t.Cleanup(func() {
		vm.PowerCut()
		if t.Failed() || os.Getenv("RENDER_LAB_KEEP_LOGS") != "" {
			kept := filepath.Join(l.LogDir(), vm.Name+".console")
			tools.Copy(t, vm.path("console"), kept)
			l.Logf("the console of %s is in %s", vm.Name, kept)
		}
	})
	return vm
}

func (vm *VM) serveDataSource() {
	t := vm.lab.t
	vm.dataSource = t.TempDir()
	tools.Copy(t, vm.Config, filepath.Join(vm.dataSource, "user-data"))
	rendered.Write(t, filepath.Join(vm.dataSource, "meta-data"), []byte("instance-id: "+vm.Name), 0o644)
	rendered.Write(t, filepath.Join(vm.dataSource, "vendor-data"), nil, 0o644)
	vm.dataSourceURL = vm.lab.ServeFiles(vm.dataSource)
}

// StopDataSource leaves cloud-init with no answer from now on. Ignition never asks a second time.
func (vm *VM) StopDataSource() { tools.Check(vm.lab.t, os.RemoveAll(vm.dataSource)) }

// imagesDisk returns a disk for /var/lib/containerd. Importing the images in an emulator would take minutes.
func (l *Lab) imagesDisk(filled bool) string {
	name := "vm-disk-no-images"
	source := l.t.TempDir()
	if filled {
		source = l.imageStore(strings.Fields(string(l.Output.Read(l.t, "images.txt"))))
		name = "vm-disk-" + filepath.Base(filepath.Dir(source))
	}
	dir := tools.Cached(l.t, name, func(dir string) { makeFileSystem(l.t, vmImage(dir).disk(), imagesLabel, source) })
	return vmImage(dir).disk()
}

func (vm *VM) path(name string) string { return filepath.Join(vm.dir, name) }
func (vm *VM) disk(name string) string { return vm.path(name + ".qcow2") }
func (vm *VM) tap(card int) string     { return fmt.Sprintf("vm%d-%d", vm.Number, card) }

// addDisk makes a disk that holds only the machine's changes to another.
func (vm *VM) addDisk(name, base string) {
	sandbox.Run(vm.lab.t, "qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", base, vm.disk(name))
}

// PowerOn switches the machine on, and returns once its kernel has started systemd.
//
// With two CPUs, the kernel may panic while it patches its own code, which some releases of QEMU emulate wrongly.
// It has touched no disk by then, so it is started again.
func (vm *VM) PowerOn() {
	vm.lab.t.Helper()
	for range 3 {
		earlier := len(vm.Console())
		vm.startEmulator()
		if vm.awaitKernel(earlier) {
			vm.booted = true
			return
		}
		vm.lab.Logf("the kernel of %s has panicked", vm.Name)
		vm.PowerCut()
	}
	vm.lab.t.Fatalf("%s does not boot", vm.Name)
}

// awaitKernel reads the console from an offset on, and returns false after a panic.
func (vm *VM) awaitKernel(offset int) bool {
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(500 * time.Millisecond) {
		switch text := vm.Console()[offset:]; {
		case strings.Contains(text, "Kernel panic"):
			return false
		case strings.Contains(text, "systemd["):
			return true
		}
	}
	vm.lab.t.Fatalf("the kernel of %s has not started systemd", vm.Name)
	return false
}

func (vm *VM) startEmulator() {
	t := vm.lab.t
	t.Helper()
	vm.qemu = emulator(t, slices.Concat(vm.hardware(), vm.bootLoader())...)
	vm.qemu.Stdout = os.Stdout
	vm.qemu.Stderr = os.Stderr
	tools.Check(t, vm.qemu.Start())
	vm.exited = make(chan struct{})
	go func(qemu *exec.Cmd, exited chan struct{}) {
		_ = qemu.Wait() // it is usually killed
		close(exited)
	}(vm.qemu, vm.exited)
}

func (vm *VM) hardware() []string {
	args := []string{
		"-nodefaults", "-display", "none", "-no-reboot",
		// Always emulated, so that it is as slow on any host. A later processor's vector instructions are slower still.
		"-accel", "tcg,tb-size=1024", "-cpu", "Westmere", "-smp", fmt.Sprint(max(vm.CPUs, 1)), "-m", "4G",
		"-chardev", "file,id=console,append=on,path=" + vm.path("console"), "-serial", "chardev:console",
		"-monitor", "unix:" + vm.path("monitor") + ",server=on,wait=off",
	}
	for i, card := range cards {
		args = append(args,
			"-netdev", fmt.Sprintf("tap,id=%s,ifname=%s,script=no,downscript=no", card, vm.tap(i)),
			"-device", fmt.Sprintf("virtio-net-pci,netdev=%s,mac=02:00:00:%02x:02:%02x,addr=%d,romfile=",
				card, i, vm.Number, i+2))
	}
	for _, name := range append([]string{"root", imagesLabel}, blankDisks...) {
		args = append(args,
			"-drive", "if=none,format=qcow2,id="+name+",file="+vm.disk(name),
			"-device", "virtio-blk-pci,drive="+name+",serial="+name)
	}
	return append(args, "-device", "virtio-rng-pci")
}

func (vm *VM) bootLoader() []string {
	kernel, initramfs := bootFiles(vm.lab.t)
	// The journal goes to the console, which is all that is left of a machine that is killed or cannot be reached.
	commandLine := "root=LABEL=root rw console=ttyS0 quiet systemd.journald.forward_to_console=1"
	commandLine += " mitigations=off init_on_alloc=0 audit=0 psi=0 preempt=none" // each is costly in an emulator
	args := []string{"-kernel", kernel, "-initrd", initramfs}
	switch {
	case vm.Style.cloudInit:
		commandLine += " ds=nocloud;s=" + vm.dataSourceURL
	case !vm.booted:
		commandLine += " ignition.firstboot ignition.platform.id=qemu"
		args = append(args, "-fw_cfg", "name=opt/com.coreos/config,file="+vm.Config)
	}
	return append(args, "-append", commandLine)
}

// PowerCut kills the emulator. Whatever the machine had not yet written to a disk is lost.
func (vm *VM) PowerCut() {
	if vm.qemu == nil {
		return
	}
	_ = vm.qemu.Process.Kill() // fails only if it has ended
	<-vm.exited
	vm.qemu = nil
	_ = vm.ssh("-O", "exit", vm.Address).Run() // there may be no connection
}

// Reboot has the machine shut down, and switches it on again.
func (vm *VM) Reboot() {
	vm.lab.t.Helper()
	_, _ = vm.Run("systemctl reboot") // the connection may end first
	select {
	case <-vm.exited:
	case <-time.After(5 * time.Minute):
		vm.lab.t.Fatalf("%s did not shut down", vm.Name)
	}
	vm.PowerCut()
	vm.PowerOn()
}

// SetCable pulls the cable of a card, or plugs it in.
func (vm *VM) SetCable(card string, plugged bool) {
	monitor, err := net.Dial("unix", vm.path("monitor"))
	tools.Check(vm.lab.t, err)
	defer func() { _ = monitor.Close() }()
	state := "off"
	if plugged {
		state = "on"
	}
	_, err = fmt.Fprintf(monitor, "set_link %s %s\n", card, state)
	tools.Check(vm.lab.t, err)
	time.Sleep(time.Second) // QEMU drops a command whose connection has ended
}

// Console returns all that the machine has logged, in every boot.
func (vm *VM) Console() string { return string(read(vm.lab.t, vm.path("console"))) }

// ssh keeps its connection, since a login takes seconds in an emulator.
func (vm *VM) ssh(args ...string) *exec.Cmd {
	options := []string{
		"-F", vm.Operator.SSHConfig, "-l", vm.Style.User,
		"-o", "BatchMode=yes", "-o", "ConnectTimeout=30", "-o", "ServerAliveInterval=20",
		"-o", "ControlMaster=auto", "-o", "ControlPersist=yes", "-o", "ControlPath=" + vm.path("ssh"),
	}
	return exec.Command("ssh", append(options, args...)...)
}

// Run runs a shell script on the machine as root, and returns what it printed.
func (vm *VM) Run(script string) (string, error) {
	command := vm.ssh(vm.Address, "sudo", "-n", "sh", "-e")
	command.Stdin = strings.NewReader(script)
	var messages strings.Builder
	command.Stderr = &messages
	command.WaitDelay = time.Second // the kept connection holds the pipes
	output, err := command.Output()
	if err != nil && !command.ProcessState.Success() {
		return string(output), fmt.Errorf("%s on %s: %w: %s%s", script, vm.Name, err, output, &messages)
	}
	return strings.TrimSpace(string(output)), nil
}

// Must is Run, but fails the test on an error.
func (vm *VM) Must(script string) string {
	vm.lab.t.Helper()
	output, err := vm.Run(script)
	tools.Check(vm.lab.t, err)
	return output
}

// Downloads is the value of downloads.mirror that reaches the lab's server.
const Downloads = "http://" + mirrorHost + ":8080"

// RenderForVMs renders a cluster just as it is given: a machine with its own kernel needs none of the lab's keys.
func (l *Lab) RenderForVMs(files map[string]string) { l.Output = rendered.Render(l.t, files) }
