// Package accounts brings the SSH keys of a machine's user to the config. model/sshkeys decides what changes.
//
// A key is recorded before it is added, so none that the config set is ever taken for someone's own. Keys are added
// before any is removed. A removal stands only once a fresh login has worked without those keys: until then it is
// in a journal, from which this run or the next takes it back.
package accounts

import (
	"bytes"
	"errors"
	"fmt"
	"path"

	"github.com/renderer/renderer/pkg/internal/base/progress"
	"github.com/renderer/renderer/pkg/internal/model/sshkeys"
	"github.com/renderer/renderer/pkg/internal/node/host"
)

// Converge gives a user the wanted keys, and takes away those that the config no longer has.
//
// prove is called only if keys have just been taken out, and has to log in anew. If it fails, they are put back,
// and the added keys stay. The caller has to outlive the loss of its connection, so that prove can fail.
// If the host has no such user, Converge says so in the log and succeeds.
func Converge(h host.Host, user string, wanted []string, prove func() error, log progress.Log) error {
	u, found, err := findUser(h, user)
	if err != nil {
		return err
	}
	if !found {
		if len(wanted) > 0 {
			log("this host has no user %s with a home directory, so sshKeys are not installed", user)
		}
		return nil
	}
	if h.Exists(journalFile) {
		if err := u.rollBack(); err != nil {
			return err
		}
		log("put back the SSH keys that an interrupted run had taken out")
	}

	files, err := u.files()
	if err != nil {
		return err
	}
	plan := sshkeys.Inspect(files, u.Home, wanted)
	if plan.Warning != "" {
		log("warning: %s", plan.Warning)
	}
	if plan.Unrecorded {
		if err := u.record(plan.Record, plan.Remove); err != nil {
			return err
		}
	}
	if err := u.apply(sshkeys.Adding(files, u.Home, plan.Add)); err != nil {
		return err
	}
	for _, key := range plan.Add {
		log("added the SSH key %s", sshkeys.Describe(key))
	}
	if len(plan.Remove) == 0 {
		return nil
	}

	if err := u.remove(plan.Remove, prove); err != nil {
		return err
	}
	if err := u.record(plan.Record); err != nil {
		return err
	}
	for _, key := range plan.Remove {
		log("removed the SSH key %s", sshkeys.Describe(key))
	}
	u.warnOfCopies(plan.Remove, log)
	return nil
}

func (u user) record(keys ...[]string) error {
	text := sshkeys.FormatRecord(keys...)
	if current, err := u.host.ReadFile(sshkeys.RecordFile); err == nil && bytes.Equal(current, text) {
		return nil
	}
	return u.host.WriteFile(sshkeys.RecordFile, text, 0o600)
}

// remove takes keys out for good, or not at all.
func (u user) remove(keys []string, prove func() error) error {
	files, err := u.files()
	if err != nil {
		return err
	}
	edits := sshkeys.Removing(files, u.Home, keys)
	if err := u.writeJournal(edits); err != nil {
		return err
	}
	if err := u.apply(edits); err != nil {
		return errors.Join(err, u.rollBack())
	}
	loginErr := prove()
	if loginErr == nil {
		return u.host.Remove(journalFile)
	}
	if err := u.rollBack(); err != nil {
		return fmt.Errorf("a fresh login failed (%w), and so did putting the old SSH keys back: %w", loginErr, err)
	}
	return fmt.Errorf("a fresh login fails without the SSH keys that left the config, so they stay; "+
		"log in with a key of sshKeys, and run this again: %w", loginErr)
}

// warnOfCopies names the removed keys that another program, such as a cloud's agent, authorizes too.
func (u user) warnOfCopies(removed []string, log progress.Log) {
	dir := sshkeys.FragmentDir(u.Home)
	fragments, _ := u.host.ReadDir(dir) // most systems have none
	for _, fragment := range fragments {
		name := path.Join(dir, fragment.Name())
		text, _ := u.host.ReadFile(name) // nor could sshd read it
		for _, key := range sshkeys.Among(removed, sshkeys.Parse(text)) {
			log("warning: %s is also in %q, which is not render's to change, so it may still log in",
				sshkeys.Describe(key), name)
		}
	}
}
