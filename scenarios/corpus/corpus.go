// Package corpus finds test data that is kept outside the project, in a folder
// named shared beside the checkout.
package corpus

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Checkout is the folder that this program was built from.
func Checkout() string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "..", "..")
}

// Path is where a corpus lies, if it is there at all.
func Path(name string) string { return filepath.Join(Checkout(), "..", "shared", name) }

// Dir returns the path of one corpus. Where it is absent the test is skipped,
// except under CI, which must never pass by testing nothing.
func Dir(t testing.TB, name string) string {
	t.Helper()
	dir := Path(name)
	if _, err := os.Stat(dir); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("the %s corpus is required under CI: %v", name, err)
		}
		t.Skipf("no %s corpus at %s", name, dir)
	}
	return dir
}
