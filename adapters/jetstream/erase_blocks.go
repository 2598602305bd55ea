package jetstream

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/minio/highwayhash"
)

// The server leaves a removed message in its block file until over half of the block
// is dead. Its secure delete rewrites a whole block for each message, and cannot reach
// one that was trimmed or has aged out. So this file blanks removed messages where
// they lie, and keeps each a well-formed record, of the same size and subject:
//
//	length:4 seq:8 time:8 subject's length:2 subject [headers' length:4] body checksum:8
//
// It touches only records that the server has removed and whose checksums it can
// reproduce, so another format is refused and not damaged.
const (
	recordHead, recordSum = 22, 8
	// hasHeaders is a bit of the length, and notAMessage two of the sequence number.
	hasHeaders  = 1 << 31
	notAMessage = 3 << 62
)

// stored is a message in a block file.
type stored struct {
	seq     uint64
	subject []byte
	// record begins at offset, and its body at record[body].
	record []byte
	offset int64
	body   int
}

// messages reads a block until each returns false. The end may be in mid-write.
func messages(file *os.File, each func(stored) bool) error {
	le, r := binary.LittleEndian, bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), 64<<10)
	var record []byte
	for offset := int64(0); ; offset += int64(len(record)) {
		head, err := r.Peek(recordHead)
		if err != nil {
			return unlessEOF(err)
		}
		length, seq, subjectEnd := le.Uint32(head), le.Uint64(head[4:]), recordHead+int(le.Uint16(head[20:]))
		m := stored{seq: seq, offset: offset, body: subjectEnd}
		if length&hasHeaders != 0 {
			length, m.body = length&^hasHeaders, subjectEnd+4
		}
		if int(length) < m.body+recordSum || length > 2*maxPayload {
			return fmt.Errorf("%s has no record at byte %d", file.Name(), offset)
		}
		record = slices.Grow(record[:0], int(length))[:length]
		if _, err := io.ReadFull(r, record); err != nil {
			return unlessEOF(err)
		}
		if m.record, m.subject = record, record[recordHead:subjectEnd]; seq&notAMessage == 0 && !each(m) {
			return nil
		}
	}
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

// block is one file of a stream. With Seqs it is an entry of the journal.
type block struct {
	// Path is relative to the server's folder.
	Path   string
	Stream string
	Index  int
	Seqs   []uint64
}

// open does nothing if the server has removed the block meanwhile.
func (b block) open(dir string, use func(*os.File) error) error {
	file, err := os.OpenFile(filepath.Join(dir, b.Path), os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(use(file), file.Close())
}

func (b block) checksum(m stored) []byte {
	key := sha256.Sum256(fmt.Appendf(nil, "%s-%d", b.Stream, b.Index))
	h, _ := highwayhash.New64(key[:]) // the key has the right size
	h.Write(m.record[4:20])
	h.Write(m.subject)
	h.Write(m.record[m.body : len(m.record)-recordSum])
	return h.Sum(nil)
}

// overwrite blanks the messages of a stream that dead picks, all of which the server
// must have removed. It reads only the blocks for which mayHold is true, given the
// first sequence number of the block and of the next.
func overwrite(ctx context.Context, dir, stream string, mayHold func(first, next uint64) bool, dead func(stored) bool) error {
	if dir == "" {
		return nil
	}
	blocks, err := blocksOf(ctx, dir, stream)
	if err = errors.Join(err, finishOverwrite(dir)); err != nil {
		return err
	}
	next := uint64(math.MaxUint64)
	for _, b := range slices.Backward(blocks) {
		err := b.open(dir, func(file *os.File) error {
			first := next
			err := messages(file, func(m stored) bool { first = m.seq; return false })
			wanted := err == nil && mayHold(first, next)
			if next = first; !wanted {
				return err
			}
			if b.Seqs, err = b.find(file, dead); err != nil || len(b.Seqs) == 0 {
				return err
			}
			if err := b.journal(dir); err != nil {
				return err
			}
			return finishOverwrite(dir)
		})
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// blocksOf lists a stream's blocks in order.
func blocksOf(ctx context.Context, dir, stream string) ([]block, error) {
	root := os.DirFS(dir)
	folders, _ := fs.Glob(root, "jetstream/*/streams/"+stream) // the pattern is well formed
	if len(folders) == 0 {
		return nil, fmt.Errorf("%s has no files of the stream %s", dir, stream)
	}
	// A stream that was emptied has its old blocks removed in the background.
	for ctx.Err() == nil {
		if old, _ := fs.Glob(root, "jetstream/*/streams/"+stream+"/__msgs__*"); len(old) == 0 {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	paths, _ := fs.Glob(root, "jetstream/*/streams/"+stream+"/msgs/*.blk")
	blocks := map[string]block{}
	for _, path := range paths {
		if index, err := strconv.Atoi(strings.TrimSuffix(filepath.Base(path), ".blk")); err == nil {
			blocks[path] = block{Path: path, Stream: stream, Index: index}
		}
	}
	return slices.SortedFunc(maps.Values(blocks), func(a, b block) int { return a.Index - b.Index }), ctx.Err()
}

// find lists the dead messages that are not blank yet.
func (b block) find(file *os.File, dead func(stored) bool) (seqs []uint64, err error) {
	var foreign error
	err = messages(file, func(m stored) bool {
		end := len(m.record) - recordSum
		switch {
		case !dead(m) || len(bytes.TrimLeft(m.record[m.body:end], "\x00")) == 0:
		case bytes.Equal(b.checksum(m), m.record[end:]):
			seqs = append(seqs, m.seq)
		default:
			foreign = fmt.Errorf("message %d in %s fails its checksum, and was not overwritten", m.seq, file.Name())
		}
		return foreign == nil
	})
	return seqs, errors.Join(err, foreign)
}

// journalName is the file that says which records are being blanked. A record that a
// crash leaves half blank fails its checksum, and the server would drop the rest of
// its block.
const journalName = "erasing.json"

func (b block) journal(dir string) error {
	file, err := os.OpenFile(filepath.Join(dir, journalName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.MarshalWrite(file, b), file.Sync(), file.Close()); err != nil {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	_ = folder.Sync() // not every system can sync a folder
	return folder.Close()
}

// finishOverwrite blanks the records in the journal, if there is one. It must be
// called before a server starts on dir.
func finishOverwrite(dir string) error {
	path := filepath.Join(dir, journalName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// Nothing was touched under a journal that is not whole.
	if b := (block{}); err == nil && json.Unmarshal(data, &b) == nil {
		err = b.open(dir, b.blank)
	}
	if err != nil {
		return fmt.Errorf("overwriting erased messages: %w", err)
	}
	return os.Remove(path)
}

func (b block) blank(file *os.File) error {
	var failed error
	err := messages(file, func(m stored) bool {
		if _, listed := slices.BinarySearch(b.Seqs, m.seq); listed {
			clear(m.record[m.body:])
			copy(m.record[len(m.record)-recordSum:], b.checksum(m))
			_, failed = file.WriteAt(m.record[m.body:], m.offset+int64(m.body))
		}
		return failed == nil
	})
	return errors.Join(err, failed, file.Sync())
}
