package accounts

import "strings"

// sshLabel returns the label for a directory that inherited this one, if that is of Fedora's policy for homes.
func sshLabel(inherited string) (string, bool) {
	for _, home := range []string{":user_home_t:", ":user_home_dir_t:", ":admin_home_t:"} {
		if strings.Contains(inherited, home) {
			return strings.Replace(inherited, home, ":ssh_home_t:", 1), true
		}
	}
	return "", false
}
