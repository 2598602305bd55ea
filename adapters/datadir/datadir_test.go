package datadir_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/adapters/datadir"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *datadir.Dir {
	t.Helper()
	d, err := datadir.Open(path)
	must(t, err)
	t.Cleanup(func() { must(t, d.Close()) })
	return d
}

func expectPrivate(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	if must(t, err); info.Mode().Perm()&0o077 != 0 {
		t.Errorf("%s has the mode %v", path, info.Mode())
	}
}

func TestTheFolderIsPrivate(t *testing.T) {
	existing := t.TempDir()
	must(t, os.Chmod(existing, 0o755))
	for _, path := range []string{existing, filepath.Join(t.TempDir(), "new", "data")} {
		open(t, path)
		expectPrivate(t, path)
	}
}

func TestTheFolderHasOneHolder(t *testing.T) {
	path := t.TempDir()
	first := open(t, path)
	if _, err := datadir.Open(path); err == nil || !strings.Contains(err.Error(), "in use by another draftgate") {
		t.Errorf("got %v", err)
	}
	must(t, first.Close())
	open(t, path)
}

func TestASecretIsMadeOnce(t *testing.T) {
	d := open(t, t.TempDir())
	secret := func(name string) string {
		s, err := d.Secret(name)
		must(t, err)
		return s
	}
	if first := secret(datadir.AdminToken); len(first) < 26 || first != secret(datadir.AdminToken) || first == secret(datadir.ViewSecret) {
		t.Errorf("the secret %q is short, changes or is shared", first)
	}
	expectPrivate(t, d.Path(datadir.AdminToken))

	must(t, os.WriteFile(d.Path("typed"), []byte("\ufeffmine\r\n\r\n"), 0o600))
	must(t, os.WriteFile(d.Path("blank"), []byte("\n"), 0o600))
	if typed, blank := secret("typed"), secret("blank"); typed != "mine" || blank == "" {
		t.Errorf("a typed secret reads as %q, and a blank one as %q", typed, blank)
	}
}
