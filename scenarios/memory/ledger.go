package memory

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/draftgate/draftgate/domain/engine/journal"
	"github.com/draftgate/draftgate/domain/engine/work"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/projections/results"
)

// Ledger holds the decisions.
type Ledger struct {
	Faults Faults
	// Writes stalls an Append before it has any effect.
	Writes Gate
	// MaxRecord is the size of the largest record, or 0 for any.
	MaxRecord int

	mu      sync.Mutex
	entries []ledger.Entry
	chains  map[string][]ledger.Entry
	last    work.Watermark
}

var (
	_ journal.Ledger = (*Ledger)(nil)
	_ results.Source = (*Ledger)(nil)
)

// Append implements journal.Ledger.
func (l *Ledger) Append(ctx context.Context, h ledger.Header, data []byte, after uint64) (seq uint64, err error) {
	if l.MaxRecord > 0 && len(data) > l.MaxRecord {
		return 0, journal.ErrTooLarge
	}
	if err := l.Writes.pass(ctx); err != nil {
		return 0, err
	}
	err = l.Faults.write(func() (err error) {
		seq, err = l.store(h.Chain(), data, after)
		return err
	})
	if err != nil {
		return 0, err
	}
	return seq, nil
}

func (l *Ledger) store(chain string, data []byte, after uint64) (uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var tip uint64
	if entries := l.chains[chain]; len(entries) > 0 {
		tip = entries[len(entries)-1].Seq
	}
	if tip != after {
		return 0, journal.ErrConflict
	}
	if l.chains == nil {
		l.chains = map[string][]ledger.Entry{}
	}
	e := ledger.Entry{Seq: uint64(len(l.entries)) + 1, Data: bytes.Clone(data)}
	l.entries, l.chains[chain] = append(l.entries, e), append(l.chains[chain], e)
	l.last.Rise(e.Seq)
	return e.Seq, nil
}

// Load implements journal.Ledger.
func (l *Ledger) Load(ctx context.Context, h ledger.Header) ([]ledger.Entry, error) {
	return l.chain(h), ctx.Err()
}

func (l *Ledger) chain(h ledger.Header) []ledger.Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.chains[h.Chain()])
}

// Entries returns every record, in order. The caller must not change them.
func (l *Ledger) Entries() []ledger.Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.entries)
}

// Last implements results.Source.
func (l *Ledger) Last(ctx context.Context) (uint64, error) { return l.last.At(), ctx.Err() }

// Read implements results.Source.
func (l *Ledger) Read(_ context.Context, from uint64, each func(ledger.Entry) error) error {
	entries := l.Entries()
	for _, e := range entries[min(max(from, 1)-1, uint64(len(entries))):] {
		if err := each(e); err != nil {
			return err
		}
	}
	return nil
}

// Follow implements results.Source.
func (l *Ledger) Follow(ctx context.Context, from uint64, each func(ledger.Entry) error) error {
	for seq := max(from, 1); ; seq++ {
		if err := l.last.Wait(ctx, seq); err != nil {
			return err
		}
		if err := each(l.Entries()[seq-1]); err != nil {
			return err
		}
	}
}
