package jetstream

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	js "github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine"
)

// ShelfStream has the older events of generations that stay open for long, so that the
// inbox can be trimmed past them. Purging the decided ones by subject would not do: for
// each, the server looks at every message between its first and its last.
const ShelfStream = "DRAFTGATE_SHELF"

const (
	shelfSubjects = "draftgate.shelf."

	// A message on the shelf is a box of one generation's messages, each stored as
	//
	//	time:8 length:4 data
	entryHead = 12
	maxBox    = 512 << 10
	// maxPacked bounds the memory of all the boxes that are being filled.
	maxPacked = 16 << 20
	// maxFilters is how many subjects are worth naming. For more, the whole inbox is read.
	maxFilters = 256
)

// openInbox adds the shelf to the inbox's stream. It is synced, as what it gets may have
// been safe on the disk for long.
func openInbox(ctx context.Context, inbox stream) (*Inbox, error) {
	like := inbox.handle.CachedInfo().Config
	shelf, err := setup(ctx, inbox.nc, js.StreamConfig{
		Name: ShelfStream, Description: "Older raw events of generations that stay open for long",
		Subjects: []string{shelfSubjects + "*.*"}, Duplicates: like.Duplicates,
		MaxAge: like.MaxAge, MaxBytes: like.MaxBytes / 4, Discard: js.DiscardNew,
	})
	return &Inbox{stream: inbox, shelf: shelf, shelved: map[domain.Key]uint64{}}, err
}

type box struct {
	entries []byte
	// last is the position in the inbox of the last entry.
	last uint64
}

// Shelve implements engine.Inbox.
func (in *Inbox) Shelve(ctx context.Context, pos uint64, keys map[domain.Key]bool) error {
	in.cutting.Lock()
	defer in.cutting.Unlock()
	boxes, packed := map[domain.Key]box{}, 0
	put := func(key domain.Key) error {
		b := boxes[key]
		delete(boxes, key)
		packed -= len(b.entries)
		in.shelved[key] += 0 // a write that fails may still land
		if _, err := in.api.Publish(ctx, subject(shelfSubjects, key), b.entries); err != nil {
			return fmt.Errorf("writing to %s: %w", ShelfStream, err)
		}
		in.shelved[key] = b.last
		return nil
	}
	putAll := func() error {
		for key := range boxes {
			if err := put(key); err != nil {
				return err
			}
		}
		return nil
	}
	err := in.consume(ctx, 1, true, func(m js.Msg, meta *js.MsgMetadata) error {
		key, at := keyOf(inSubjects, m.Subject()), meta.Sequence.Stream
		if at >= pos {
			return errDone
		} else if !keys[key] || at <= in.shelved[key] {
			return nil
		}
		size := entryHead + len(m.Data())
		if held := len(boxes[key].entries); held > 0 && held+size > maxBox {
			if err := put(key); err != nil {
				return err
			}
		}
		boxes[key] = box{appendEntry(boxes[key].entries, meta.Timestamp, m.Data()), at}
		if packed += size; packed > maxPacked {
			return putAll()
		}
		return nil
	}, filtersFor(keys)...)
	if err != nil {
		return err
	}
	return putAll()
}

func filtersFor(keys map[domain.Key]bool) (subjects []string) {
	if len(keys) <= maxFilters {
		for key := range keys {
			subjects = append(subjects, subject(inSubjects, key))
		}
	}
	return subjects
}

func appendEntry(entries []byte, at time.Time, data []byte) []byte {
	entries = binary.BigEndian.AppendUint64(entries, uint64(at.UnixNano()))
	return append(binary.BigEndian.AppendUint32(entries, uint32(len(data))), data...)
}

// Shelved implements engine.Inbox.
func (in *Inbox) Shelved(ctx context.Context, fold func(engine.Message)) error {
	for from := uint64(1); ; {
		m, err := in.shelf.handle.GetMsg(ctx, from, js.WithGetMsgSubject(shelfSubjects+"*.*"))
		if errors.Is(err, js.ErrMsgNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		key := keyOf(shelfSubjects, m.Subject)
		in.cutting.Lock()
		in.shelved[key] += 0
		in.cutting.Unlock()
		// A box that an erasure has blanked reads as empty entries.
		for rest := m.Data; len(rest) >= entryHead; {
			end := min(entryHead+int(binary.BigEndian.Uint32(rest[8:])), len(rest))
			fold(engine.Message{Key: key, Data: rest[entryHead:end], At: time.Unix(0, int64(binary.BigEndian.Uint64(rest)))})
			rest = rest[end:]
		}
		from = m.Sequence + 1
	}
}

// Release implements engine.Inbox.
func (in *Inbox) Release(ctx context.Context, except map[domain.Key]bool) error {
	in.cutting.Lock()
	defer in.cutting.Unlock()
	for key := range in.shelved {
		if except[key] {
			continue
		}
		if err := in.shelf.handle.Purge(ctx, js.WithPurgeSubject(subject(shelfSubjects, key))); err != nil {
			return err
		}
		delete(in.shelved, key)
	}
	return nil
}
