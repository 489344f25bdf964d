// Package sharedtest finds what some tests need and a fresh machine lacks.
// Such a test skips with a message, except in CI, where it fails.
package sharedtest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Missing ends a test that lacks something it needs.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI lacks %s", what)
	}
	t.Skipf("skipped: needs %s", what)
}

// Root returns the root of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Path returns a path in the folder of outside data, "shared", beside the checkout.
func Path(t testing.TB, elements ...string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", filepath.Join(elements...))
	if _, err := os.Stat(path); err != nil {
		Missing(t, filepath.Join("..", "shared", filepath.Join(elements...)))
	}
	return path
}

// Env returns an environment variable that points at a service or a program.
func Env(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		Missing(t, "$"+name+" (see .ci/run)")
	}
	return value
}
