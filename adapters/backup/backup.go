// Package backup writes and reads the file that holds a whole server.
//
// It is gzip over JSON lines: a head, the secrets, the frames of drafts, the ledger
// with bare records in the places of erased ones, and the SHA-256 of all before.
//
//	{"draftgate_backup":1,"taken_at":…}
//	{"secret":"view.secret","value":…}
//	{"workspace":…,"generation":…,"frame":…}
//	{"seq":1,"record":…}
//	{"sha256":…}
package backup

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/ledger"
)

// version is that of the file's layout. Records have their own.
const version = 1

// line is any line but a record's.
type line struct {
	Version int       `json:"draftgate_backup,omitzero"`
	TakenAt time.Time `json:"taken_at,omitzero"`

	Secret string `json:"secret,omitzero"`
	Value  string `json:"value,omitzero"`

	Workspace  string         `json:"workspace,omitzero"`
	Generation string         `json:"generation,omitzero"`
	Frame      jsontext.Value `json:"frame,omitzero"`

	Sum string `json:"sha256,omitzero"`
}

// Writer writes a backup, which is whole only after Close.
type Writer struct {
	packed *gzip.Writer
	sum    hash.Hash
	buffer []byte
}

// NewWriter writes the head.
func NewWriter(to io.Writer, takenAt time.Time) (*Writer, error) {
	packed, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // the level is valid
	w := &Writer{packed: packed, sum: sha256.New()}
	return w, w.put(line{Version: version, TakenAt: takenAt.UTC()})
}

// Secret adds a secret of the data folder.
func (w *Writer) Secret(name, value string) error { return w.put(line{Secret: name, Value: value}) }

// Frame adds a frame of a draft. One that is damaged is left out, as a viewer would.
func (w *Writer) Frame(key domain.Key, frame []byte) error {
	if !jsontext.Value(frame).IsValid() {
		return nil
	}
	return w.put(line{Workspace: key.Workspace, Generation: key.ID, Frame: frame})
}

// Record adds the ledger's next record.
func (w *Writer) Record(e ledger.Entry) error {
	w.buffer = e.AppendLine(w.buffer[:0])
	return w.write(w.buffer)
}

// Close writes the last line.
func (w *Writer) Close() error {
	if err := w.put(line{Sum: hex.EncodeToString(w.sum.Sum(nil))}); err != nil {
		return err
	}
	return w.packed.Close()
}

func (w *Writer) put(l line) error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return w.write(append(data, '\n'))
}

func (w *Writer) write(data []byte) error {
	w.sum.Write(data)
	_, err := w.packed.Write(data)
	return err
}
