//go:build !windows

package datadir

import (
	"errors"
	"os"
)

func makePrivate(folder string) error { return os.Chmod(folder, 0o700) }

// Sync puts a file, or a folder's list of files, on the disk.
func Sync(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
