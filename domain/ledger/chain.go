package ledger

import (
	"bytes"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain/event"
)

// Stored is what is known of a record once it is sealed and stored.
type Stored struct {
	Hash string `json:"hash"`
	Seq  uint64 `json:"-"`
	// Bare says that the content is erased, and only the head is left.
	Bare bool `json:"-"`
}

// Tip is the end of a chain, on which the next record must build.
type Tip struct {
	N    int
	Hash string
	Seq  uint64
}

// Tip is the end of a chain whose last record this is.
func (s Stored) Tip(h Header) Tip { return Tip{N: h.N, Hash: s.Hash, Seq: s.Seq} }

// Next begins the header of the record that follows.
func (t Tip) Next(kind Type, at time.Time) Header {
	return Header{Format: Format, Type: kind, At: at.UTC(), N: t.N + 1, Prev: t.Hash}
}

// TypeOf tells which struct to decode a record into. The type is the second member
// of every record, so the first hit is the right one.
func TypeOf(data []byte) Type {
	_, rest, _ := bytes.Cut(data, []byte(`,"type":"`))
	name, _, _ := bytes.Cut(rest, []byte(`"`))
	return Type(name)
}

// Decode reads the record into a struct, of which header is a part.
func (e Entry) Decode(into any, header *Header) error {
	err := json.Unmarshal(e.Data, into)
	if header.Format > Format {
		return fmt.Errorf("ledger record %d was %w", e.Seq, ErrNewerFormat)
	} else if err != nil {
		return fmt.Errorf("ledger record %d cannot be read: %s", e.Seq, event.Explain(err))
	}
	return nil
}
