// Package datadir owns the data folder: its privacy, its lock and its secrets.
package datadir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/draftgate/draftgate/adapters/secret"
)

// What a data folder holds.
const (
	AdminToken = "admin.token"
	// ViewSecret signs view tokens, and ThinkingSecret seals masked thinking.
	ViewSecret     = "view.secret"
	ThinkingSecret = "thinking.secret"
	Projections    = "projections.db"
	// Streams is the folder that the embedded NATS server makes.
	Streams  = "jetstream"
	lockFile = "lock"
)

// Secrets are the files that a backup holds.
var Secrets = []string{AdminToken, ViewSecret, ThinkingSecret}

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
	kept, err := secret.File(d.Path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	agreed, err := d.agree(name, cmp.Or(kept, secret.New()))
	if agreed == kept || err != nil {
		return agreed, err
	}
	return agreed, os.WriteFile(d.Path(name), []byte(agreed+"\n"), 0o600)
}

// Share makes the folder's secrets those of a cluster. agree is given the folder's
// own, and returns the one that counts.
func (d *Dir) Share(agree func(name, own string) (string, error)) { d.agree = agree }
