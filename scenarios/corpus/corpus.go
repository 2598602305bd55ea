// Package corpus finds test data that is kept outside the project, in a folder
// named shared beside the checkout.
package corpus

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Dir returns the path of one corpus. Where it is absent the test is skipped,
// except under CI, which must never pass by testing nothing.
func Dir(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	dir := filepath.Join(filepath.Dir(here), "..", "..", "..", "shared", name)
	if _, err := os.Stat(dir); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("the %s corpus is required under CI: %v", name, err)
		}
		t.Skipf("no %s corpus at %s", name, dir)
	}
	return dir
}
