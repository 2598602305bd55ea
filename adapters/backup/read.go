package backup

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/gzip"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Errors of a file that cannot be used.
var (
	ErrForeign = errors.New("it is not a draftgate backup")
	ErrBroken  = errors.New("the backup is cut short or was altered")
)

// maxLine has room for the largest message, with every byte escaped.
const maxLine = 512 << 20

// read hands over each line before the last. The file is known to be whole only once
// it has returned nil.
func read(from io.Reader, record func(ledger.Entry) error, other func(line) error) error {
	plain, err := gzip.NewReader(from)
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.EOF) {
		return ErrForeign
	} else if err != nil {
		return fmt.Errorf("%w (%w)", ErrBroken, err)
	}
	lines, sum := bufio.NewScanner(plain), sha256.New()
	lines.Buffer(make([]byte, 64<<10), maxLine)
	whole := false
	for first := true; lines.Scan(); first = false {
		var l line
		var e ledger.Entry
		if data := lines.Bytes(); bytes.HasPrefix(data, []byte(`{"seq":`)) {
			e, err = ledger.ParseLine(data)
		} else {
			err = json.Unmarshal(data, &l)
		}
		switch {
		case first && l.Version == 0 && lines.Err() == nil:
			return ErrForeign
		case l.Version > version:
			return fmt.Errorf("the backup was %w", ledger.ErrNewerFormat)
		case err != nil || whole:
			return ErrBroken
		case l.Sum != "":
			whole = l.Sum == hex.EncodeToString(sum.Sum(nil))
		case e.Seq > 0:
			err = record(e)
		default:
			err = other(l)
		}
		if err != nil {
			return err
		}
		sum.Write(lines.Bytes())
		sum.Write([]byte("\n"))
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%w (%w)", ErrBroken, err)
	} else if !whole {
		return ErrBroken
	}
	return nil
}

// Summary is what Check has learnt of a backup.
type Summary struct {
	TakenAt time.Time
	// Last is the sequence number of its last record.
	Last    uint64
	Secrets map[string]string
	// Problems are those that the ledger had. The file itself is whole.
	Problems []ledger.Problem

	// An erasure that ran beside the backup has left content in it, which goes no further.
	erasedRecords     map[uint64]bool
	erasedGenerations map[domain.Key]bool
}

// Check reads a backup to its end, and verifies it and its ledger.
func Check(from io.Reader, progress func(seq uint64)) (*Summary, error) {
	s := &Summary{Secrets: map[string]string{}, erasedRecords: map[uint64]bool{}, erasedGenerations: map[domain.Key]bool{}}
	var verifier ledger.Verifier
	err := read(from, func(e ledger.Entry) error {
		progress(e.Seq)
		if e.Seq <= s.Last {
			return ErrBroken
		}
		if s.Last = e.Seq; string(e.Data) == "null" {
			verifier.Lose(e.Seq)
			return nil
		}
		verifier.Add(e)
		return s.note(e)
	}, func(l line) error {
		if l.Version > 0 {
			s.TakenAt = l.TakenAt
		} else if l.Secret != "" {
			s.Secrets[l.Secret] = l.Value
		}
		return nil
	})
	verifier.Reach(s.Last)
	s.Problems = verifier.Problems
	return s, err
}

func (s *Summary) note(e ledger.Entry) error {
	h, _, err := ledger.ReadHeader(e.Data) // the verifier names a damaged one
	if errors.Is(err, ledger.ErrNewerFormat) {
		return fmt.Errorf("ledger record %d: %w", e.Seq, err)
	}
	replaces, _ := e.Replaces()
	for _, r := range replaces {
		s.erasedRecords[r.Seq], s.erasedGenerations[h.Key()] = true, true
	}
	return nil
}

// Target takes what a backup holds.
type Target interface {
	Frame(key domain.Key, frame []byte) error
	// Record gets rising sequence numbers. Those that it does not get are holes.
	Record(h ledger.Header, e ledger.Entry) error
}

// Copy reads the backup that was checked again, and gives to what is to be restored.
func (s *Summary) Copy(from io.Reader, to Target, progress func(seq uint64)) error {
	return read(from, func(e ledger.Entry) error {
		progress(e.Seq)
		if h, _, err := ledger.ReadHeader(e.Data); err == nil && !e.Bare() && !s.erasedRecords[e.Seq] {
			return to.Record(h, e)
		}
		return nil
	}, func(l line) error {
		if key := (domain.Key{Workspace: l.Workspace, ID: l.Generation}); l.Frame != nil && !s.erasedGenerations[key] {
			return to.Frame(key, l.Frame)
		}
		return nil
	})
}
