package results

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain/generation"
)

// Charges hands over what a key's generations have cost since a time, oldest first,
// and up to which record. Those in open are not decided, and cost their reservations.
// each must not block.
func (s *Store) Charges(ctx context.Context, keyName string, since time.Time, each func(at time.Time, tokens int64)) (open []generation.State, upTo uint64, err error) {
	if err := s.Sync(ctx); err != nil {
		return nil, 0, err
	}
	err = s.view(func(t tables) error {
		start := prefix(keyName)
		c := t.bucket(chargesTable).Cursor()
		for key, stored := c.Seek(slices.Concat(start, moment(since))); bytes.HasPrefix(key, start); key, stored = c.Next() {
			at := time.UnixMicro(int64(binary.BigEndian.Uint64(key[len(start):])))
			each(at, int64(binary.BigEndian.Uint64(checked(key, stored))))
		}
		upTo, _ = t.position()
		open, err = t.undecided()
		return err
	})
	return slices.DeleteFunc(open, func(s generation.State) bool { return s.Charge.Key != keyName }), upTo, err
}
