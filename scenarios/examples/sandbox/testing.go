package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// Test starts a sandbox for the length of a test. Without one of the programs, the
// test is skipped, or fails if CI is set; node counts only with the project's packages.
func Test(t *testing.T, example string, programs ...string) *Sandbox {
	t.Helper()
	s, err := Start(example, time.Millisecond)
	rig.Check(t, err)
	t.Cleanup(func() {
		if rig.Check(t, s.Close()); t.Failed() {
			t.Logf("the server's log:\n%s", s.Log())
		}
	})
	for _, program := range programs {
		if err := s.Has(program); err != nil && os.Getenv("CI") != "" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
	// Looking at the files tells Go's test cache that the result depends on them.
	rig.Check(t, filepath.WalkDir(s.Source, func(path string, _ fs.DirEntry, _ error) error {
		_, err := os.Stat(path)
		return err
	}))
	return s
}
