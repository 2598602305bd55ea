package datadir

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/draftgate/draftgate/adapters/secret"
)

// restoring is the file that marks a restore as unfinished, and holds its id.
const restoring = "restoring"

// CheckRestored fails if the folder holds only a part of a backup.
func (d *Dir) CheckRestored() error {
	if _, err := os.Stat(d.Path(restoring)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fmt.Errorf("a restore into the data folder %s has not finished; run `draftgate restore` again", d.path)
}

// RestoreID names a restore into the folder: an unfinished one, or else a new one. It
// fails if the folder holds anything else.
func (d *Dir) RestoreID() (string, error) {
	if id, err := secret.File(d.Path(restoring)); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(id, rand.Text()), err
	}
	entries, err := os.ReadDir(d.path)
	for _, entry := range entries {
		// A disk of its own has lost+found.
		if name := entry.Name(); name != lockFile && name != "lost+found" {
			return "", fmt.Errorf("the data folder %s is not empty (it holds %s); a restore goes over nothing", d.path, name)
		}
	}
	return rand.Text(), err
}

// BeginRestore keeps the folder from being served until FinishRestore, and removes
// what an earlier attempt has left.
func (d *Dir) BeginRestore(id string) error {
	if kept, _ := secret.File(d.Path(restoring)); kept != id { // or it is missing
		if err := os.WriteFile(d.Path(restoring), []byte(id), 0o600); err != nil {
			return err
		}
	}
	return errors.Join(Sync(d.Path(restoring)), Sync(d.path), os.RemoveAll(d.Path(Streams)), os.RemoveAll(d.Path(Projections)))
}

// FinishRestore puts every file on the disk, and then lets the folder be served.
func (d *Dir) FinishRestore() error {
	err := filepath.WalkDir(d.path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "lost+found" {
			return fs.SkipDir
		}
		return cmp.Or(err, Sync(path))
	})
	if err != nil {
		return err
	}
	return errors.Join(os.Remove(d.Path(restoring)), Sync(d.path))
}
