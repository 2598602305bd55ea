//go:build linux

package bed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

// MountDisk makes a folder a small disk of its own, until the test ends. That takes
// the right to mount.
func MountDisk(t testing.TB, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=256m,mode=0700"); err != nil {
		return fmt.Errorf("mounting a tmpfs: %w", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	return nil
}

// FillDisk takes all the room on a disk from MountDisk, until free is called.
func FillDisk(dir string) (free func() error, err error) {
	ballast, err := os.Create(filepath.Join(dir, "ballast"))
	if err != nil {
		return nil, err
	}
	defer ballast.Close()
	block := make([]byte, 1<<20)
	for range 257 {
		if _, err = ballast.Write(block); errors.Is(err, syscall.ENOSPC) {
			return func() error { return os.Remove(ballast.Name()) }, nil
		}
	}
	return nil, errors.Join(errors.New("the disk did not fill up"), err, os.Remove(ballast.Name()))
}

// LoseTail cuts up to n bytes off a stream's newest block in a stopped server's
// folder, as a power cut does to what was not synced.
func LoseTail(dir, stream string, n int64) error {
	blocks, _ := filepath.Glob(filepath.Join(dir, "jetstream", "*", "streams", stream, "msgs", "*.blk")) // the pattern is valid
	if len(blocks) == 0 {
		if folders, _ := filepath.Glob(filepath.Join(dir, "jetstream", "*", "streams", stream)); len(folders) > 0 {
			return nil // it was stopped in the middle of a purge
		}
		return fmt.Errorf("there is no %s in %s", stream, dir)
	}
	slices.Reverse(blocks) // of the longest names, the highest number now comes first
	newest := slices.MaxFunc(blocks, func(a, b string) int { return len(a) - len(b) })
	info, err := os.Stat(newest)
	if err != nil {
		return err
	}
	return os.Truncate(newest, max(0, info.Size()-n))
}
