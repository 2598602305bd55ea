package chaos

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// What a history can show to be broken.
const (
	PartialCommit = "partial commit"
	LostAck       = "lost acknowledgement"
	SecondEffect  = "second effect"
	WrongEffect   = "wrong effect"
	NotOneVerdict = "not one decision"
	WrongDraft    = "wrong draft"
	BadLedger     = "bad ledger"
	Stuck         = "stuck"
)

// Check returns a line for each breach, which begins with one of the names above.
func Check(h History) []string {
	c := checker{History: h, verdicts: map[string]verdict{}, actions: map[string][]string{}}
	c.readLedger()
	for _, s := range h.Stories {
		c.checkStory(s)
	}
	c.checkEffects()
	return c.breaches
}

type checker struct {
	History
	verdicts map[string]verdict
	// actions has the states that each went through.
	actions  map[string][]string
	breaches []string
}

// verdict is a decision as the ledger has it.
type verdict struct {
	Decision
	reason string
	cursor int
}

func (c *checker) failf(kind, format string, args ...any) {
	c.breaches = append(c.breaches, kind+": "+fmt.Sprintf(format, args...))
}

// decisionIn reads the result of a view or a record that is in the given state.
func decisionIn(state string, doc gjson.Result) Decision {
	return Decision{decided(state), doc.Get("result.text").Str, doc.Get("result.tool_calls.0.arguments").Raw}
}

// decided leaves out what has followed a commit.
func decided(state string) string { return strings.Replace(state, "executed", "committed", 1) }

func (c *checker) readLedger() {
	var verifier ledger.Verifier
	var commits []string
	for line := range strings.Lines(c.Ledger) {
		entry, err := ledger.ParseLine([]byte(line))
		if err != nil {
			c.failf(BadLedger, "%v", err)
			continue
		}
		verifier.Add(entry)
		record := gjson.ParseBytes(entry.Data)
		if id, state := record.Get("action").Str, record.Get("state").Str; id != "" && state != "" {
			c.actions[id] = append(c.actions[id], state)
		}
		id, last := record.Get("generation").Str, record.Get("transitions|@reverse|0")
		if state := last.Get("state").Str; rig.Decided(state) {
			if first, twice := c.verdicts[id]; twice {
				c.failf(NotOneVerdict, "%s is %s, and then %s", id, first.State, state)
			}
			c.verdicts[id] = verdict{decisionIn(state, record), last.Get("reason").Str, int(record.Get("draft.cursor").Int())}
			if state == "committed" {
				commits = append(commits, id)
			}
		}
	}
	verifier.Reach(c.LastSeq)
	for _, problem := range verifier.Problems {
		c.failf(BadLedger, "%v", problem)
	}
	for i, feed := range c.Feeds {
		if !slices.Equal(feed, commits) {
			c.failf(LostAck, "the feed of node %d, with %d records, is not the ledger's %d commits in order", i+1, len(feed), len(commits))
		}
	}
}

func (c *checker) checkStory(s *Story) {
	for _, what := range s.Stuck {
		c.failf(Stuck, "%s: %s", s.ID, what)
	}
	v, ok := c.verdicts[s.ID]
	for _, told := range s.Told {
		if told != v.Decision {
			c.failf(LostAck, "%s was told as %q, and the ledger has %q", s.ID, told, v.Decision)
		}
	}
	for _, answer := range s.Stale {
		c.failf(LostAck, "%s: after its decision was told came %s", s.ID, answer)
	}
	for _, id := range s.Approved {
		if !slices.Contains(c.actions[id], "ready") {
			c.failf(LostAck, "the approval of %s is not in the ledger", id)
		}
	}
	switch {
	case !ok:
		c.failf(NotOneVerdict, "%s has none", s.ID)
		return
	case v.State != "committed":
		// Events are resent until they are decided, so no fault excuses losing them.
		if s.Way != overStream && !s.Cancelled {
			c.failf(Stuck, "%s was sent whole, and is %s (%s)", s.ID, v.State, v.reason)
		}
	case s.Cut != "":
		c.failf(PartialCommit, "%s was cut %s", s.ID, s.Cut)
	case v.Text != s.Text || v.Arguments != s.Arguments:
		c.failf(PartialCommit, "%s has %q, and was sent %q and %s", s.ID, v.Decision, s.Text, s.Arguments)
	}
	for _, viewer := range s.Viewers {
		if viewer.Fault != "" || !c.rightDraft(s, v, viewer) {
			c.failf(WrongDraft, "%s is %s (%s) at cursor %d, and a viewer has %+v", s.ID, v.State, v.reason, v.cursor, viewer)
		}
	}
}

// rightDraft demands the draft that the ledger names. Of one without a result the
// frames are the only copy, so less will do if a fault may have taken some.
func (c *checker) rightDraft(s *Story, v verdict, viewer Viewer) bool {
	switch {
	case decided(viewer.State) != v.State || !strings.HasPrefix(s.Text, viewer.Text):
		return false
	case v.State == "committed":
		return viewer.Text == s.Text && viewer.Cursor == v.cursor
	}
	return viewer.Cursor == v.cursor || viewer.Cursor < v.cursor && slices.ContainsFunc(c.Strikes, func(f Strike) bool {
		return f.LosesFrames && f.At.Before(s.Ended) && f.Survived.After(s.Began)
	})
}

func (c *checker) checkEffects() {
	operations, booked := map[string]bool{}, map[string]bool{}
	for _, body := range c.Booked {
		call := gjson.Parse(body)
		operation, id, generation := call.Get("operation").Str, call.Get("action").Str, call.Get("generation").Str
		if operations[operation] {
			c.failf(SecondEffect, "%s was booked again", operation)
		}
		operations[operation], booked[id] = true, true
		if !slices.Contains(c.actions[id], "dispatched") || c.verdicts[generation].Arguments != call.Get("arguments").Raw {
			c.failf(WrongEffect, "the ledger has no commit and dispatch for the booking %s", body)
		}
	}
	for id, states := range c.actions {
		if last := states[len(states)-1]; booked[id] != (last == "succeeded") {
			c.failf(WrongEffect, "the action %s went through %v, and booked is %t", id, states, booked[id])
		}
	}
}
