//go:build !linux

package durable

import (
	"errors"
	"os"
)

func startWriteback(*os.File) {}

const worksInBulk = false

func syncFileSystem(*os.File) error { return errors.ErrUnsupported }

func link(*os.File, string, string) error { return errors.ErrUnsupported }
