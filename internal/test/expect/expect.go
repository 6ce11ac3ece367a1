// Package expect is the assertions and file helpers that all tests share.
package expect

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// Equal compares structurally.
func Equal[T any](t testing.TB, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Contains requires every part, wherever the lines of text break.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(oneLine(text), oneLine(part)) {
			t.Errorf("missing %q in:\n%s", part, text)
		}
	}
}

// Lacks requires that no part is there.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(oneLine(text), oneLine(part)) {
			t.Errorf("unwanted %q in:\n%.3000s", part, text)
		}
	}
}

// ErrorContains requires an error with every part.
func ErrorContains(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error; want one with %q", parts)
		return
	}
	Contains(t, err.Error(), parts...)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Golden compares got with a file. UPDATE_GOLDEN=1 rewrites the file instead.
func Golden(t testing.TB, path, got string) {
	t.Helper()
	if os.Getenv("UPDATE_GOLDEN") != "" {
		WriteFile(t, path, got)
	}
	Equal(t, fmt.Sprintf("%s, which UPDATE_GOLDEN=1 rewrites", path), got, ReadFile(t, path))
}

// Eventually waits for something that a server does in its own time.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
