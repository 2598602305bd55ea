package draft_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain/draft"
	"github.com/draftgate/draftgate/domain/event"
)

// apply gives frames to a viewer by way of their wire form.
func apply(t *testing.T, viewer *draft.Draft, frames ...draft.Frame) (followed bool) {
	t.Helper()
	followed = true
	for _, f := range frames {
		data := f.Encode()
		var read draft.Frame
		if err := json.Unmarshal(data, &read); err != nil || len(data) > 1<<20 || strings.ContainsAny(string(data), "\r\n") {
			t.Fatalf("a frame of %d bytes is not one line that fits a NATS message: %v", len(data), err)
		}
		followed = viewer.Apply(read) && followed
	}
	return followed
}

func same(a, b draft.Draft) bool { return reflect.DeepEqual(a.Whole(), b.Whole()) }

func grow(d *draft.Draft, random *rand.Rand) {
	if random.IntN(6) == 0 {
		d.AddCall(fmt.Sprint("c", d.Cursor()), "id", "transfer")
		return
	}
	kinds, words := []event.Kind{event.Text, event.Reasoning, event.Refusal}, []string{"", "a", "é\n", "😀😀", `"<b>"`}
	d.AddText(fmt.Sprint(random.IntN(2)), kinds[random.IntN(3)], []byte(words[random.IntN(5)]))
}

func TestAViewerEndsWithTheDraftWhateverBefallsItsFrames(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		var d, viewer draft.Draft
		var sent []draft.Frame
		for range 20 {
			before := d
			for range random.IntN(4) {
				grow(&d, random)
			}
			frames := d.After(before)
			switch sent = append(sent, frames...); random.IntN(4) {
			case 0: // lost
				frames = nil
			case 1: // replayed from anywhere
				frames = sent[random.IntN(len(sent)+1):]
			}
			if !apply(t, &viewer, frames...) {
				apply(t, &viewer, d.Since(viewer.Cursor())...)
			}
			if !d.Extends(viewer) {
				t.Fatalf("seed %d: the viewer has what the draft has not", seed)
			}
		}
		if !apply(t, &viewer, draft.Frame{Type: draft.TypeState, Status: &draft.Status{State: "committed", Cursor: d.Cursor()}}) {
			apply(t, &viewer, d.Since(viewer.Cursor())...)
		}
		if !same(viewer, d) || viewer.Mark() != d.Mark() {
			t.Fatalf("seed %d: the viewer ends with another draft", seed)
		}
	}
}

func TestLargeDraftsAreCutIntoFramesThatFit(t *testing.T) {
	var escaped, wide, many draft.Draft
	escaped.AddText("0", event.Text, make([]byte, 1<<20))
	wide.AddText("0", event.Text, []byte("a"+strings.Repeat("😀", 1<<18)))
	long := strings.Repeat(`"`, event.MaxWord)
	for range 2000 {
		many.AddCall(long, long, long)
		many.AddText(long, event.Text, make([]byte, 500))
	}
	for i, d := range []draft.Draft{escaped, wide, many} {
		var viewer draft.Draft
		if !apply(t, &viewer, d.Whole()...) || !same(viewer, d) {
			t.Errorf("draft %d did not arrive whole", i)
		}
	}
}

func TestACursorThatNoViewerCanHaveGetsAReplacement(t *testing.T) {
	var d draft.Draft
	d.AddText("0", event.Text, []byte("aé"))
	d.AddCall("c", "id", "pay")
	for cursor, from := range map[int]int{-1: 0, 0: 0, 1: 1, 2: 0, 3: 3, 4: 0, 7: 0} {
		if got := d.Since(cursor); len(got) != 1 || got[0].From != from || got[0].To != 6 {
			t.Errorf("cursor %d: want one frame from %d to 6", cursor, from)
		}
	}
	if len(d.Since(6)) != 0 {
		t.Error("a viewer who is up to date got frames")
	}
	if apply(t, &d, draft.Draft{}.After(d)...); d.Cursor() != 0 {
		t.Error("an empty draft replaced nothing")
	}
}

func TestWireForm(t *testing.T) {
	var d draft.Draft
	d.AddText("0", event.Text, []byte("Hi."))
	d.AddCall("c", "id", "pay")
	want := `{"type":"delta","from":0,"to":6,"parts":[{"item":"0","kind":"text","text":"Hi."},{"item":"c","kind":"tool_call","call_id":"id","name":"pay"}]}`
	if got := string(d.Whole()[0].Encode()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAMarkTellsKindsApartButNotTheirInterleaving(t *testing.T) {
	mark := func(kinds ...event.Kind) draft.Mark {
		var d draft.Draft
		for _, kind := range kinds {
			d.AddText("0", kind, []byte("a"))
		}
		return d.Mark()
	}
	if mark(event.Text, event.Reasoning) != mark(event.Reasoning, event.Text) || mark(event.Text) == mark(event.Refusal) {
		t.Error("the marks are wrong")
	}
}
