package generation_test

import (
	"strings"
	"testing"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

func given(t *testing.T, commands ...string) *history {
	h := &history{state: generation.State{Key: key}}
	for _, c := range commands {
		h.do(t, command(strings.Fields(c)))
	}
	return h
}

// amend stores a command's record, if any, and takes the state from the records alone.
func (h *history) amend(t *testing.T, c generation.Command) error {
	r, err := generation.Decide(h.state, c)
	if r == nil {
		return err
	}
	data, err := r.Seal(ledger.Salt{})
	if err == nil {
		h.entries = append(h.entries, ledger.Entry{Seq: uint64(len(h.entries) + 1), Data: data})
		h.state, err = generation.Fold(key, h.entries)
	}
	if err != nil {
		t.Fatal(err)
	}
	return nil
}

func TestVersionsAndRetraction(t *testing.T) {
	h, by := given(t, "open s", "commit assembled"), generation.By{Key: "k", Actor: "ada", Note: "wrong"}
	edit := func(base int) generation.Command {
		return generation.Revise{At: noon, Base: base, Output: generation.Result{Text: "Edited.", ToolCalls: output.ToolCalls}, By: by}
	}
	retract := func(version int) generation.Command { return generation.Retract{At: noon, Version: version, By: by} }
	for i, step := range []struct {
		when generation.Command
		// standing is the version that stands afterwards, or 0.
		records, standing int
		refused           bool
	}{
		{edit(0), 0, 1, true}, {edit(2), 0, 1, true}, {edit(1), 1, 2, false}, {edit(1), 0, 2, true},
		{retract(1), 0, 2, true}, {retract(2), 1, 0, false}, {retract(2), 0, 0, false},
		{edit(2), 1, 3, false}, {retract(2), 0, 3, true},
	} {
		before := len(h.entries)
		err, v := h.amend(t, step.when), h.state.View()
		if len(h.entries)-before != step.records || domain.Is(err, domain.CodeConflict) != step.refused || v.State != generation.Committed {
			t.Fatalf("step %d gives %v, and leaves it %s", i, err, v.State)
		}
		switch r := v.Result; {
		case step.standing == 0:
			if r != nil || v.Retracted == nil || v.Retracted.Reason != "wrong" || v.Retracted.Actor != "ada" {
				t.Fatalf("after step %d, %+v stands and %+v is retracted", i, r, v.Retracted)
			}
		case r == nil || r.Version != step.standing || v.Retracted != nil:
			t.Fatalf("after step %d, %+v stands", i, r)
		case r.Version > 1 && (r.Source != event.SourceHuman || r.Text != "Edited." || len(r.ToolCalls) > 0 || r.Digest == h.state.Original.Digest):
			t.Fatalf("after step %d the edit is %+v", i, r)
		}
	}
	if s := h.state; s.Original.Text != output.Text || len(s.Revisions) != 4 || s.LastSeq != 3 {
		t.Errorf("the model's own result has not been kept: %+v", s)
	}
}

func TestOnlyAResultHasVersions(t *testing.T) {
	for _, h := range []*history{given(t, "open s"), given(t, "open s", "end cancelled")} {
		for _, c := range []generation.Command{generation.Revise{}, generation.Retract{}, generation.Revise{Base: 1}} {
			if _, err := generation.Decide(h.state, c); !domain.Is(err, domain.CodeConflict) {
				t.Errorf("%T on one that is %s gives %v", c, h.state.Phase(), err)
			}
		}
	}
}
