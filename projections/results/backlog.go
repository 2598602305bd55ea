package results

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
)

// backlog holds writes to the two tables whose keys come in no order. bbolt rewrites a
// page for each such key, unless they are gathered and then written in theirs.
//
// Projecting reads a generation's row through the backlog, and never reads the index.
type backlog struct {
	rows     map[string]pendingRow
	listings map[listing][]posting
	// size counts the writes.
	size int
}

// pendingRow is a row of the generations. It has no value if it is deleted.
type pendingRow struct {
	value []byte
	// stored says that the table has the key.
	stored bool
}

// listing is a part of the index.
type listing struct{ workspace, term string }

// posting enters a place in a listing, or takes it out.
type posting struct {
	place [placeLen]byte
	name  string
	gone  bool
}

func newBacklog() *backlog {
	return &backlog{rows: map[string]pendingRow{}, listings: map[listing][]posting{}}
}

// row returns a generation's row, or nil.
func (t tables) row(key []byte) []byte { return t.pending(key).value }

func (t tables) pending(key []byte) pendingRow {
	if r, ok := t.backlog.rows[string(key)]; ok {
		return r
	}
	value := bytes.Clone(t.get(generationsTable, key))
	return pendingRow{value, value != nil}
}

// changeRow returns what change has made of a generation's row. A missing one is nil.
func (t tables) changeRow(key []byte, change func(row []byte) []byte) []byte {
	r := t.pending(key)
	r.value = change(r.value)
	t.backlog.rows[string(key)] = r
	t.backlog.size++
	return r.value
}

func (t tables) list(workspace, term string, place []byte, name string) {
	t.backlog.post(listing{workspace, term}, posting{place: [placeLen]byte(place), name: name})
}

func (t tables) unlist(workspace, term string, place []byte) {
	t.backlog.post(listing{workspace, term}, posting{place: [placeLen]byte(place), gone: true})
}

func (b *backlog) post(to listing, p posting) {
	b.listings[to] = append(b.listings[to], p)
	b.size++
}

// drainStep is about how many writes go together. bbolt splits a page only at the commit,
// and one that has grown by many more is slow to search.
const drainStep = 2048

// drain empties the backlog in steps, each of which run must give some tables.
func (b *backlog) drain(run func(step func(tables)) error) error {
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(b.rows)), drainStep) {
		err := run(func(t tables) {
			for _, key := range keys {
				t.writeRow([]byte(key), b.rows[key])
			}
		})
		if err != nil {
			return err
		}
	}
	inOrder := slices.SortedFunc(maps.Keys(b.listings), func(a, b listing) int {
		return cmp.Or(strings.Compare(a.workspace, b.workspace), strings.Compare(a.term, b.term))
	})
	for len(inOrder) > 0 {
		err := run(func(t tables) {
			for n := 0; n < drainStep && len(inOrder) > 0; {
				l := inOrder[0]
				some := b.listings[l][:min(len(b.listings[l]), drainStep)]
				t.writeListing(l, some)
				if n, b.listings[l] = n+len(some), b.listings[l][len(some):]; len(b.listings[l]) == 0 {
					inOrder = inOrder[1:]
				}
			}
		})
		if err != nil {
			return err
		}
	}
	clear(b.rows)
	clear(b.listings)
	b.size = 0
	return nil
}

func (t tables) writeRow(key []byte, r pendingRow) {
	switch {
	case r.value == nil:
		t.delete(generationsTable, key)
	case r.stored:
		t.set(generationsTable, key, r.value)
	default:
		t.add(generationsTable, key, r.value)
	}
}

// writeListing writes the last word on each place.
func (t tables) writeListing(l listing, postings []posting) {
	slices.SortStableFunc(postings, func(a, b posting) int { return bytes.Compare(a.place[:], b.place[:]) })
	start := prefix(l.workspace, l.term)
	// Most often all of them lie past the listing's end, and need no look-up.
	next, _ := t.seeker(indexTable).Seek(append(start, postings[0].place[:]...))
	fresh := !bytes.HasPrefix(next, start)
	for i, p := range postings {
		key := append(start, p.place[:]...) //nolint:gocritic // bbolt copies keys, so they share a buffer
		switch {
		case i+1 < len(postings) && postings[i+1].place == p.place, p.gone && fresh:
		case p.gone:
			t.delete(indexTable, key)
		case fresh:
			t.add(indexTable, key, []byte(p.name))
		default:
			t.put(indexTable, key, []byte(p.name))
		}
	}
}
