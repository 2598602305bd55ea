package ledger_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/ledger"
)

func restoredAfter(t *testing.T, before ledger.Restores, last uint64, salt byte) ledger.Restores {
	t.Helper()
	data, _, err := ledger.Seal(before.Next(time.Time{}), ledger.Restoration{}, ledger.Salt{salt})
	if err != nil {
		t.Fatal(err)
	}
	return append(slices.Clip(before), ledger.Entry{Seq: last + 1, Data: data})
}

func TestACursorIsGoodOnlyInItsOwnHistory(t *testing.T) {
	var original ledger.Restores
	once, sibling := restoredAfter(t, original, 10, 1), restoredAfter(t, original, 10, 2)
	twice := restoredAfter(t, once, 20, 3)
	for _, c := range []struct {
		from, to ledger.Restores
		seq      uint64
		// advice is empty for a cursor that works.
		advice string
	}{
		{original, twice, 0, ""},
		{original, twice, 10, ""},
		{original, once, 11, "cursor 10,"},
		{original, twice, 99, "cursor 10,"},
		{once, original, 10, ""},
		{once, twice, 20, ""},
		{once, twice, 21, "cursor " + once.Cursor(20) + ","},
		{twice, twice, 99, ""},
		{sibling, once, 11, "from its start"},
		{twice, once, 21, "from its start"},
	} {
		cursor := c.from.Cursor(c.seq)
		seq, err := c.to.Seq(cursor)
		if c.advice == "" && (seq != c.seq || err != nil) || c.advice != "" && (!domain.Is(err, domain.CodeGone) || !strings.Contains(err.Error(), c.advice)) {
			t.Errorf("%s after %d restores gives %d, %v; want %q", cursor, len(c.to), seq, err, c.advice)
		}
	}
	for _, cursor := range []string{"x", "-1", "1-", "1-2", "1.5"} {
		if _, err := once.Seq(cursor); !domain.Is(err, domain.CodeInvalid) {
			t.Errorf("%s gives %v", cursor, err)
		}
	}
}
