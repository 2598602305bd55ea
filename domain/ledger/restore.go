package ledger

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/draftgate/draftgate/domain"
)

// Restoration is the content of a Restored record.
type Restoration struct {
	// TakenAt is when the backup was made.
	TakenAt time.Time `json:"taken_at"`
	// Interrupted has digests of the operations that were under way in it.
	Interrupted []string `json:"interrupted,omitempty"`
}

// Restores is the chain of Restored records. Each directly follows the last record of
// its backup, and so marks where this ledger parts from the one that was lost.
//
// The two give the same sequence numbers to different records from there on. So a
// cursor of the feed is a sequence number and the name of the last restore up to it.
type Restores []Entry

// Next begins the header of the next Restored record.
func (rs Restores) Next(at time.Time) Header {
	var tip Tip
	if n := len(rs); n > 0 {
		tip = Tip{N: n, Hash: rs[n-1].Hash()}
	}
	h := tip.Next(Restored, at)
	h.Workspace, h.Register = domain.DefaultWorkspace, "restores"
	return h
}

// era names the stretch of the ledger that follows the first n restores.
func (rs Restores) era(n int) string {
	if n == 0 {
		return ""
	}
	hash := rs[n-1].Hash()
	return "-" + hash[max(len(hash)-12, 0):]
}

// Cursor is the one that follows a record.
func (rs Restores) Cursor(seq uint64) string {
	n := slices.IndexFunc(rs, func(e Entry) bool { return e.Seq > seq })
	if n < 0 {
		n = len(rs)
	}
	return strconv.FormatUint(seq, 10) + rs.era(n)
}

// Seq undoes Cursor. It fails with CodeGone for a cursor from a history that this
// ledger does not have.
func (rs Restores) Seq(cursor string) (uint64, error) {
	if cursor == "" {
		return 0, nil
	}
	number, _, _ := strings.Cut(cursor, "-")
	seq, err := strconv.ParseUint(number, 10, 63)
	era := cursor[len(number):]
	switch {
	case err != nil || era != "" && len(era) != len("-")+12:
		return 0, domain.Errorf(domain.CodeInvalid, "after must be a cursor that this server gave")
	case rs.Cursor(seq) == strconv.FormatUint(seq, 10)+era:
		return seq, nil
	}
	const lost = "the ledger was restored from a backup, and this cursor lies in the history that was lost. "
	for n, restore := range rs {
		if rs.era(n) == era && seq >= restore.Seq {
			return 0, domain.Errorf(domain.CodeGone, lost+"Drop what you took after the cursor %s, and go on from there", rs.Cursor(restore.Seq-1))
		}
	}
	return 0, domain.Errorf(domain.CodeGone, lost+"Drop what you took, and read the feed from its start")
}
