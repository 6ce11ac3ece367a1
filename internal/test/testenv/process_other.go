//go:build !linux

package testenv

import "syscall"

func endsWithTest() *syscall.SysProcAttr { return nil }
