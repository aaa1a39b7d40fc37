package accounts

import (
	"fmt"
	"strings"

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

// sshLabel returns the label for a directory that inherited this one, if that is of Fedora's policy for homes.
func sshLabel(inherited string) (string, bool) {
	for _, home := range []string{":user_home_t:", ":user_home_dir_t:", ":admin_home_t:"} {
		if strings.Contains(inherited, home) {
			return strings.Replace(inherited, home, ":ssh_home_t:", 1), true
		}
	}
	return "", false
}
