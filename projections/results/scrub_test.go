package results

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"
)

// The list has another form from 65,535 pages on.
func TestTheUnusedPagesAreThoseThatBboltCallsFree(t *testing.T) {
	const pageSize = 1024
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := bolt.Open(filepath.Join(t.TempDir(), "db"), 0o600, &bolt.Options{PageSize: pageSize, NoSync: true, NoGrowSync: true})
	must(err)
	defer db.Close()
	file, err := os.Open(db.Path())
	must(err)
	defer file.Close()
	s := &Store{db: db}
	for _, freed := range []int{3, 700, 66_000} {
		must(s.update(func(t tables) error { t.put(recordsTable, number(1), make([]byte, freed*pageSize)); return nil }))
		must(s.update(func(t tables) error { t.delete(recordsTable, number(1)); return nil }))
		got, err := s.unusedPages(file)
		must(err)
		info, err := file.Stat()
		must(err)
		var want []int
		must(db.View(func(tx *bolt.Tx) error {
			for id := range int(info.Size() / pageSize) {
				if page, err := tx.Page(id); err != nil {
					return err
				} else if page == nil || page.Type == "free" {
					want = append(want, id)
				}
			}
			return nil
		}))
		if len(want) < freed || !slices.Equal(got, want) {
			t.Errorf("with %d pages freed, %d are listed and %d unused", freed, len(got), len(want))
		}
	}
}
