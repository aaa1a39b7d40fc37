package accounts

import (
	"fmt"

	"golang.org/x/sys/unix"
)

const labelAttribute = "security.selinux"

// labelForSSH gives a new directory in a home the SELinux type that sshd may read, as restorecon would.
func labelForSSH(dir string) error {
	label, needed := sshLabel(labelOf(dir))
	if !needed {
		return nil
	}
	if err := unix.Lsetxattr(dir, labelAttribute, []byte(label), 0); err != nil {
		return fmt.Errorf("setting the SELinux label of %s: %w", dir, err)
	}
	return nil
}

// labelOf returns "" on a host without SELinux.
func labelOf(name string) string {
	label := make([]byte, 256)
	length, err := unix.Lgetxattr(name, labelAttribute, label)
	if err != nil {
		return ""
	}
	return string(label[:length])
}
