package testenv

import "syscall"

// endsWithTest keeps a server from outliving a test binary that panics or times out.
func endsWithTest() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
