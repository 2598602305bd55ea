package drafts_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/projections/drafts"
	"github.com/draftgate/draftgate/scenarios/memory"
)

var key = domain.Key{Workspace: "w", ID: "g"}

// rig plays the engine's part for one generation.
type rig struct {
	*testing.T
	hub   *drafts.Hub
	log   memory.Frames
	stage engine.Stage
	draft draft.Draft
	state generation.State
	looks int
}

func run(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, state: generation.State{Key: key}}
		r.hub = drafts.New(&r.log, slog.New(slog.DiscardHandler))
		r.stage = r.hub.Begin(key, draft.Draft{})
		test(r)
	})
}

func (r *rig) State(context.Context, domain.Key) (generation.State, error) {
	if r.looks++; r.looks > 1000 {
		r.Fatal("Watch asks for the state without end")
	}
	return r.state, nil
}

func (r *rig) write(text string) {
	r.draft.AddText("0", event.Text, []byte(text))
	r.state.History = []generation.Transition{{State: generation.Buffered}}
	r.stage.Show(r.draft, r.state.Status(r.draft))
}

func (r *rig) commit() {
	r.state.History = []generation.Transition{{State: generation.Committed}}
	r.state.Draft, r.state.Original = r.draft.Mark(), &generation.Result{Text: r.draft.Text(event.Text)}
	r.stage.End(r.Context(), r.draft, r.state.Status(r.draft))
}

// expect compares frames, each written as FROM:TEXT or STATE@CURSOR.
func (r *rig) expect(frames []drafts.Encoded, want string) {
	r.Helper()
	var got []string
	for _, e := range frames {
		var f draft.Frame
		if err := json.Unmarshal(e.JSON, &f); err != nil {
			r.Fatal(err)
		}
		if f.Status != nil {
			got = append(got, fmt.Sprint(f.State, "@", f.Cursor))
			continue
		}
		text := ""
		for _, p := range f.Parts {
			text += p.Text
		}
		got = append(got, fmt.Sprint(f.From, ":", text))
	}
	if strings.Join(got, " ") != want {
		r.Fatalf("got the frames %q, want %q", got, want)
	}
}

func (r *rig) expectLog(want string) {
	r.Helper()
	var frames []drafts.Encoded
	for _, data := range r.log.Of(key) {
		frames = append(frames, drafts.Encoded{JSON: data})
	}
	r.expect(frames, want)
}

func (r *rig) watch(from int, want string) *drafts.Viewer {
	r.Helper()
	v, frames, err := r.hub.Watch(r.Context(), r, key, from)
	if err != nil {
		r.Fatal(err)
	}
	r.expect(frames, want)
	return v
}

func (r *rig) next(v *drafts.Viewer, want string) {
	r.Helper()
	<-v.More()
	r.expect(v.Next(), want)
}

func pause(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestTheFirstFrameLeavesAtOnceAndTheRestTogether(t *testing.T) {
	run(t, func(r *rig) {
		for _, text := range []string{"a", "b", "c"} {
			r.write(text)
		}
		r.expectLog("0:a")
		pause(50 * time.Millisecond)
		r.expectLog("0:a 1:bc")
		r.write("d")
		r.commit()
		r.expectLog("0:a 1:bc 3:d committed@4")
		pause(time.Second)
		r.expectLog("0:a 1:bc 3:d committed@4")
	})
}

func TestASlowViewerSlowsNobodyAndMissesNothing(t *testing.T) {
	run(t, func(r *rig) {
		quick, slow := r.watch(0, "received@0"), r.watch(0, "received@0")
		r.write("a")
		r.next(quick, "0:a buffered@1")
		r.write("b")
		r.next(quick, "1:b")
		r.commit()
		r.next(quick, "committed@2")
		r.next(slow, "0:ab committed@2")
		if quick.More() != nil || slow.More() != nil {
			r.Error("a viewer waits for more after the end")
		}
	})
}

func TestAViewerResumesFromItsCursor(t *testing.T) {
	run(t, func(r *rig) {
		r.write("ab")
		r.write("c")
		v := r.watch(1, "1:bc buffered@3")
		r.watch(99, "0:abc buffered@3")
		r.write("d")
		r.next(v, "3:d")
		r.commit()
		r.watch(4, "committed@4")
		if r.watch(1, "1:bcd committed@4").More() != nil {
			r.Error("a viewer waits for more after the end")
		}
	})
}

func TestADraftThatChangesIsReplaced(t *testing.T) {
	run(t, func(r *rig) {
		r.write("old")
		v := r.watch(0, "0:old buffered@3")
		r.draft = draft.Draft{}
		r.write("newer")
		r.next(v, "0:newer")
		r.commit()
		r.watch(0, "0:newer committed@5")
	})
}

func TestACommittedDraftIsRebuiltIfTheLogLostFrames(t *testing.T) {
	for _, faults := range [][]memory.Fault{{memory.Fail}, {memory.None, memory.Fail}, {memory.Fail, memory.Fail, memory.Fail}} {
		run(t, func(r *rig) {
			r.log.Faults.Next(faults...)
			r.write("a")
			r.write("b")
			r.commit()
			r.watch(1, "0:ab committed@2")
			r.watch(2, "committed@2")
		})
	}
}

func TestWatchingAnOpenGenerationWithoutAStageReturns(t *testing.T) {
	run(t, func(r *rig) {
		ctx, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		_, frames, err := r.hub.Watch(ctx, r, domain.Key{Workspace: "w", ID: "elsewhere"}, 0)
		if err == nil {
			r.expect(frames, "received@0")
		}
	})
}
