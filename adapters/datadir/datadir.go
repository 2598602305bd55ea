// Package datadir owns the data folder: its privacy, its lock and its secrets.
package datadir

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/draftgate/draftgate/adapters/secret"
)

// The files of a data folder, beside the folder that JetStream keeps there.
const (
	AdminToken  = "admin.token"
	ViewSecret  = "view.secret"
	Projections = "projections.db"
	lockFile    = "lock"
)

// Dir is a data folder that this process holds.
type Dir struct {
	path  string
	lock  *flock.Flock
	agree func(name, own string) (string, error)
}

// Open makes the folder if need be, closes it to other users, and locks it.
func Open(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("making the data folder: %w", err)
	}
	if err := makePrivate(path); err != nil {
		return nil, fmt.Errorf("making the data folder private: %w", err)
	}
	d := &Dir{path: path, lock: flock.New(filepath.Join(path, lockFile))}
	d.agree = func(_, own string) (string, error) { return own, nil }
	if locked, err := d.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("the data folder %s is in use by another draftgate; stop that one first", path)
	}
	return d, nil
}

// Close gives up the lock.
func (d *Dir) Close() error { return d.lock.Close() }

// Path returns the path of a file in the folder.
func (d *Dir) Path(name string) string { return filepath.Join(d.path, name) }

// Secret returns the secret in a file, and first makes one if there is none.
func (d *Dir) Secret(name string) (string, error) {
	kept, err := ReadSecret(d.Path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	agreed, err := d.agree(name, cmp.Or(kept, "dg_"+rand.Text()))
	if agreed == kept || err != nil {
		return agreed, err
	}
	return agreed, os.WriteFile(d.Path(name), []byte(agreed+"\n"), 0o600)
}

// Share makes the folder's secrets those of a cluster. agree is given the folder's
// own, and returns the one that counts.
func (d *Dir) Share(agree func(name, own string) (string, error)) { d.agree = agree }

// ReadSecret reads one of a data folder's secrets, without holding the folder.
func ReadSecret(path string) (string, error) { return secret.File(path) }
