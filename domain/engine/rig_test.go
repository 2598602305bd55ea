package engine_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/domain/policy"
	"github.com/draftgate/draftgate/projections/drafts"
	"github.com/draftgate/draftgate/scenarios/memory"
)

// rig is one node on stores that outlive it.
type rig struct {
	*testing.T
	lag atomic.Int64
	*engine.Engine
	ledger   *memory.Ledger
	results  *memory.Results
	inbox    memory.Inbox
	frames   memory.Frames
	limits   domain.Limits
	policies policy.Set
}

// run gives a test a started node and a fake clock. The bubble fails if a
// goroutine outlives Close, and the ledger must verify at the end.
func run(t *testing.T, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, new(memory.Ledger))
		test(r)
		var v ledger.Verifier
		for _, e := range r.ledger.Entries() {
			v.Add(e)
		}
		if len(v.Problems) > 0 {
			t.Errorf("the ledger does not verify: %v", v.Problems)
		}
	})
}

func newRig(t *testing.T, l *memory.Ledger) *rig {
	r := &rig{T: t, ledger: l, results: &memory.Results{Ledger: l}, limits: domain.DefaultLimits()}
	r.policies = masking(t, "[TICKET]")
	r.start()
	t.Cleanup(r.crash)
	return r
}

// masking has a default policy that masks ticket numbers.
func masking(t *testing.T, mask string) policy.Set {
	p, err := policy.Compile(policy.Default, policy.Spec{Guardrails: []policy.Guardrail{
		{Rule: guard.Rule{Type: guard.TypeRegex, Pattern: `TKT-\d{6}`, Action: guard.Mask, MaskWith: mask}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	return policy.NewSet(p)
}

func (r *rig) start() {
	r.Helper()
	log := slog.New(slog.DiscardHandler)
	var err error
	r.Engine, err = engine.Start(context.Background(), engine.Config{
		Ledger: r.ledger, Inbox: &r.inbox, Results: r.results, Drafts: drafts.New(&r.frames, log),
		Policies: r.policies, Limits: r.limits, Log: log,
		Lag: func() time.Duration { return time.Duration(r.lag.Load()) },
	})
	r.must(err)
	synctest.Wait()
}

// crash stops the node, and lets no more of its writes reach the ledger.
func (r *rig) crash() {
	r.ledger.Writes.Stall()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	r.Close(ctx)
	pause(time.Second) // its last frames
	r.ledger.Writes.Release()
}

func (r *rig) restart() {
	r.crash()
	r.start()
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func pause(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func key(id string) domain.Key { return domain.Key{Workspace: domain.DefaultWorkspace, ID: id} }

const open = `{"seq":0,"type":"open"}`

func delta(seq int, text string) string {
	return fmt.Sprintf(`{"seq":%d,"type":"delta","text":%q}`, seq, text)
}

func end(seq int) string { return fmt.Sprintf(`{"seq":%d,"type":"end","status":"completed"}`, seq) }

// send puts each message in the inbox, and lets the engine do what it can.
func (r *rig) send(id string, messages ...string) {
	r.Helper()
	for _, m := range messages {
		_, err := r.Submit(r.Context(), key(id), []byte(m))
		r.must(err)
	}
	synctest.Wait()
}

// attach opens a generation that a connection feeds, and gives it text.
func (r *rig) attach(id, text string) *engine.Feed {
	r.Helper()
	_, _, err := r.Open(r.Context(), key(id), event.Open{})
	r.must(err)
	feed, err := r.Attach(r.Context(), key(id))
	r.must(err)
	r.must(feed.Delta(event.Delta{Item: event.DefaultItem, Kind: event.Text, Text: text}))
	return feed
}

// expect checks a generation's view, given as "state" or "state/reason" and the
// text of its draft. A result must say the same as the draft.
func (r *rig) expect(id, state, text string) generation.View {
	r.Helper()
	v, err := r.View(r.Context(), key(id), 0)
	r.must(err)
	if got := strings.TrimSuffix(fmt.Sprint(v.State, "/", v.Reason), "/"); got != state || v.Draft.Text != text {
		r.Fatalf("%s is %s (%s) with the draft %q, want %s with %q", id, got, v.Detail, v.Draft.Text, state, text)
	}
	if (v.Result != nil) != v.State.HasResult() || v.Result != nil && v.Result.Text != text {
		r.Fatalf("%s is %s with the result %+v", id, v.State, v.Result)
	}
	return v
}

// expectRecords checks the types of a generation's records.
func (r *rig) expectRecords(id, want string) {
	r.Helper()
	entries, err := r.Journal.Records(r.Context(), key(id))
	r.must(err)
	var types []string
	for _, e := range entries {
		h, _, err := ledger.ReadHeader(e.Data)
		r.must(err)
		types = append(types, string(h.Type))
	}
	if got := strings.Join(types, " "); got != want {
		r.Fatalf("%s has the records %q, want %q", id, got, want)
	}
}

// expectSeen checks the text and the state that a subscriber has been given.
func (r *rig) expectSeen(id, state, text string) {
	r.Helper()
	pause(time.Second)
	var d draft.Draft
	var got string
	for _, data := range r.frames.Of(key(id)) {
		var f draft.Frame
		r.must(json.Unmarshal(data, &f))
		if !d.Apply(f) {
			r.Fatalf("the frame %s does not follow cursor %d", data, d.Cursor())
		}
		if f.Status != nil {
			got = f.State
		}
	}
	if got != state || d.Text(event.Text) != text {
		r.Fatalf("a subscriber to %s has %q in the state %q, want %q in %q", id, d.Text(event.Text), got, text, state)
	}
}

func (r *rig) expectCode(err error, code domain.Code) {
	r.Helper()
	if !domain.Is(err, code) {
		r.Fatalf("got the error %v, want one with the code %s", err, code)
	}
}

func (r *rig) expectStats(want engine.Stats) {
	r.Helper()
	synctest.Wait()
	if got := r.Stats(); got != want {
		r.Fatalf("the counts are %+v, want %+v", got, want)
	}
}
