package testenv

import (
	"os"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/launcher/flags"
	"github.com/go-rod/rod/lib/proto"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

// Browser is headless Chromium, with none of its own traffic. The test is skipped where `make browser` has not provided one.
func Browser(t testing.TB) *rod.Browser {
	t.Helper()
	path := expect.Path(".tools", "bin", "chromium")
	if _, err := os.Stat(path); err != nil || testing.Short() {
		t.Skip("needs Chromium; run make browser")
	}
	process := launcher.New().Bin(path).Leakless(false).UserDataDir(t.TempDir()).NoSandbox(os.Geteuid() == 0)
	for _, name := range []flags.Flag{"disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync", "hide-scrollbars"} {
		process.Set(name)
	}
	address, err := process.Set("host-resolver-rules", "MAP * ~NOTFOUND").Launch()
	expect.Must(t, err)
	browser := rod.New().ControlURL(address).NoDefaultDevice().WithPanic(func(failure any) { t.Fatal(failure) }).MustConnect()
	t.Cleanup(func() {
		_ = browser.Close()
		process.Cleanup()
	})
	return browser.Timeout(2 * time.Minute)
}

// OpenPage loads HTML from a file, in a window of a width, with the scheme "light" or "dark".
func OpenPage(t testing.TB, browser *rod.Browser, html string, width int, scheme string) *rod.Page {
	t.Helper()
	page := browser.MustPage().MustSetViewport(width, 800, 1, width < 600)
	expect.Must(
		t,
		proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}.Call(page),
	)
	return page.MustNavigate("file://" + expect.TempFile(t, "page.html", html)).MustWaitLoad()
}
