//go:build !linux

package accounts

func labelForSSH(string) error { return nil }
