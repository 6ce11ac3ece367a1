package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// RequireLoopback fails the test if a program that runs listens on any other address. It reads Linux's tables of sockets.
func (c *ControlPlane) RequireLoopback(t testing.TB) {
	t.Helper()
	const listening, loopback, loopback6 = "0A", "0100007F:", "00000000000000000000000001000000:"
	addresses := map[string]string{}
	for _, table := range []string{"tcp", "tcp6"} {
		text, _ := os.ReadFile("/proc/net/" + table) // A machine may have no IPv6.
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); fields[3] == listening {
				addresses["socket:["+fields[9]+"]"] = fields[1]
			}
		}
	}
	if len(addresses) == 0 {
		t.Log("The listening addresses were not checked, since this is not Linux.")
	}
	for name, command := range c.running {
		files, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", command.Process.Pid))
		expect.Must(t, err)
		for _, file := range files {
			socket, _ := os.Readlink(file) // It may have been closed since.
			address := addresses[socket]
			if address != "" && !strings.HasPrefix(address, loopback) && !strings.HasPrefix(address, loopback6) {
				t.Errorf("%s listens on %s", name, address)
			}
		}
	}
}
