package results

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// The file's buckets. Numbers are 8 bytes, big-endian, and 0 ends a name. A place
// is the time and the sequence number of a generation's first record.
//
//	meta         "layout" → layout;  "position" → seq, hash
//	records      seq → the record
//	generations  workspace, id → place, each record's seq
//	index        workspace, term, place → id
//	feed         workspace, seq → nothing
//	undecided    workspace, id → nothing
//	registers    workspace, name, seq → nothing
//	actions      workspace, id → place, the action
//	unsettled    workspace, action's id → nothing
//	outbox       workspace, generation's id, action's id → nothing, until it is entered
//	awaited      the same → the time of the commit, until the action has succeeded
//	matches      place → the match
//	charges      key's name, place → tokens
//	aging        place → workspace, id, until it is erased
//	erasing      a tombstone's seq → workspace, id, until it is swept
//	slated       seq → the record, likewise
const (
	metaTable        = "meta"
	recordsTable     = "records"
	generationsTable = "generations"
	indexTable       = "index"
	feedTable        = "feed"
	undecidedTable   = "undecided"
	registersTable   = "registers"
	actionsTable     = "actions"
	unsettledTable   = "unsettled"
	outboxTable      = "outbox"
	awaitedTable     = "awaited"
	matchesTable     = "matches"
	chargesTable     = "charges"
	agingTable       = "aging"
	erasingTable     = "erasing"
	slatedTable      = "slated"
)

var allTables = []string{
	metaTable, recordsTable, generationsTable, indexTable, feedTable, undecidedTable,
	registersTable, actionsTable, unsettledTable, outboxTable, awaitedTable, matchesTable, chargesTable,
	agingTable, erasingTable, slatedTable,
}

// layout changes whenever the above does. A file with another one is built anew.
const layout = "5"

const placeLen = 16

// tables reads and writes the buckets. bbolt has no checksums on its pages, so
// each value ends in one. Damage panics here as it does in bbolt, for Store.guard.
type tables struct {
	tx *bolt.Tx
	// opened has the buckets that were asked for, each with a cursor for look-ups.
	opened map[string]*bolt.Cursor
	// backlog is set while records are applied.
	backlog *backlog
}

func newTables(tx *bolt.Tx) tables { return tables{tx: tx, opened: map[string]*bolt.Cursor{}} }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

func checked(key, stored []byte) []byte {
	n := len(stored) - crc32.Size
	if n < 0 || checksum(key, stored[:n]) != binary.BigEndian.Uint32(stored[n:]) {
		panic("a value fails its checksum")
	}
	return stored[:n:n]
}

func (t tables) bucket(table string) *bolt.Bucket { return t.seeker(table).Bucket() }

func (t tables) seeker(table string) *bolt.Cursor {
	if c := t.opened[table]; c != nil {
		return c
	}
	b := t.tx.Bucket([]byte(table))
	if b == nil {
		panic("the table " + table + " is missing")
	}
	b.FillPercent = 0.9 // most keys only grow
	if table == recordsTable || table == agingTable {
		b.FillPercent = 1
	}
	t.opened[table] = b.Cursor()
	return t.opened[table]
}

// get returns nil for a missing key. The value lasts as long as the transaction.
func (t tables) get(table string, key []byte) []byte {
	if found, stored := t.seeker(table).Seek(key); bytes.Equal(found, key) {
		return checked(key, stored)
	}
	return nil
}

// scan visits the rows whose keys begin with start.
func (t tables) scan(table string, start []byte, each func(key, value []byte)) {
	c := t.bucket(table).Cursor()
	for key, stored := c.Seek(start); key != nil && bytes.HasPrefix(key, start); key, stored = c.Next() {
		each(key, checked(key, stored))
	}
}

func (t tables) put(table string, key, value []byte) {
	if t.get(table, key) == nil {
		count(t.bucket(table), 1)
	}
	t.set(table, key, value)
}

// add is put for a key that is known to be new, and set for one that is known to be there.
func (t tables) add(table string, key, value []byte) {
	b := t.bucket(table)
	count(b, 1)
	store(b, key, value)
}

func (t tables) set(table string, key, value []byte) { store(t.bucket(table), key, value) }

func store(b *bolt.Bucket, key, value []byte) {
	stored := append(make([]byte, 0, len(value)+crc32.Size), value...)
	if err := b.Put(key, binary.BigEndian.AppendUint32(stored, checksum(key, value))); err != nil {
		panic(err)
	}
}

func (t tables) delete(table string, key []byte) {
	if t.get(table, key) == nil {
		return
	}
	count(t.bucket(table), -1)
	if err := t.seeker(table).Delete(); err != nil {
		panic(err)
	}
}

// count keeps the number of a bucket's keys in its sequence, so that a page that
// has lost some is noticed.
func count(b *bolt.Bucket, change int) {
	if err := b.SetSequence(b.Sequence() + uint64(change)); err != nil {
		panic(err)
	}
}

// prepare gives empty tables to a new file, or to one with another layout.
func (t tables) prepare() error {
	if t.tx.Bucket([]byte(metaTable)) != nil && string(t.get(metaTable, []byte("layout"))) == layout {
		return nil
	}
	clear(t.opened)
	for name, _ := t.tx.Cursor().First(); name != nil; name, _ = t.tx.Cursor().First() {
		if err := t.tx.DeleteBucket(bytes.Clone(name)); err != nil {
			return err
		}
	}
	for _, table := range allTables {
		if _, err := t.tx.CreateBucket([]byte(table)); err != nil {
			return err
		}
	}
	t.put(metaTable, []byte("layout"), []byte(layout))
	return nil
}

// readAll visits every value, both in order and through the branch pages.
func (t tables) readAll() {
	for _, table := range allTables {
		b := t.bucket(table)
		walk, seek, missing := b.Cursor(), b.Cursor(), b.Sequence()
		for key, stored := walk.First(); key != nil; key, stored = walk.Next() {
			checked(key, stored)
			if found, _ := seek.Seek(key); !bytes.Equal(found, key) {
				panic("a key is out of order")
			}
			missing--
		}
		if missing != 0 {
			panic("the table " + table + " has lost keys")
		}
	}
}

func (t tables) position() (seq uint64, hash string) {
	if v := t.get(metaTable, []byte("position")); v != nil {
		return binary.BigEndian.Uint64(v), string(v[8:])
	}
	return 0, ""
}

func (t tables) setPosition(last *change) {
	t.put(metaTable, []byte("position"), append(number(last.Seq), last.Hash...))
}

// entries copies out a generation's records. There are none for an unknown key.
func (t tables) entries(key domain.Key) []ledger.Entry {
	return t.chain(t.get(generationsTable, generationKey(key)))
}

func (t tables) chain(row []byte) (entries []ledger.Entry) {
	if row != nil {
		for seq := range slices.Chunk(row[placeLen:], 8) {
			entries = append(entries, t.entry(seq))
		}
	}
	return entries
}

func (t tables) entry(seq []byte) ledger.Entry {
	data := t.get(recordsTable, seq)
	if data == nil {
		panic("a record is missing")
	}
	return ledger.Entry{Seq: binary.BigEndian.Uint64(seq), Data: bytes.Clone(data)}
}

func number(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// moment sorts like the time. Times before 1970 are all the same.
func moment(t time.Time) []byte { return number(uint64(max(t.UnixMicro(), 0))) }

func prefix(names ...string) []byte {
	key := make([]byte, 0, 64) // with room for what most callers append
	for _, name := range names {
		key = append(append(key, name...), 0)
	}
	return key
}

func generationKey(key domain.Key) []byte { return nameKey(key.Workspace, key.ID) }

// anyTerm is the term that every generation has.
const anyTerm = "*"

// stateTerm lumps the undecided phases together: the ledger does not tell them apart.
func stateTerm(p generation.Phase) string {
	if !p.Decided() {
		p = generation.Received
	}
	return "=" + string(p)
}

// labelTerms has a term for each label that is set, lettered from first. Labels are
// any text, so a term holds a digest.
func labelTerms(first rune, labels ...string) (terms []string) {
	for i, label := range labels {
		if label != "" {
			sum := sha256.Sum256([]byte(label))
			terms = append(terms, string(first+rune(i))+string(sum[:16]))
		}
	}
	return terms
}
