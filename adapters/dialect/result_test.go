package dialect_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/strictjson"
)

// result is a body's deltas, assembled, and its verdict.
type result struct {
	items map[event.Kind][]event.Delta
	end   event.End
	err   error
}

// read assembles a body, and checks the rules that all deltas must keep.
func read(t testing.TB, name dialect.Name, body io.Reader) result {
	t.Helper()
	type key struct {
		kind event.Kind
		item string
	}
	r := result{items: map[event.Kind][]event.Delta{}}
	places, joiners := map[key]int{}, map[key]*event.Joiner{}
	r.end, r.err = dialect.Read(name, body, domain.DefaultLimits(), func(d event.Delta) error {
		k := key{d.Kind, d.Item}
		if joiners[k] == nil {
			places[k], joiners[k] = len(r.items[d.Kind]), &event.Joiner{}
			r.items[d.Kind] = append(r.items[d.Kind], event.Delta{Item: d.Item})
		}
		item := &r.items[d.Kind][places[k]]
		if item.Last || domain.CheckID("item", d.Item) != nil || item.Name != "" && d.Name != "" || item.CallID != "" && d.CallID != "" {
			t.Errorf("the delta %+v may not follow %+v", d, *item)
		}
		item.Text += joiners[k].Join(d.Text)
		item.Name, item.CallID, item.Last = item.Name+d.Name, item.CallID+d.CallID, d.Last
		return nil
	})
	if _, ok := errors.AsType[*domain.Fault](r.err); r.err != nil && !ok {
		t.Errorf("the error %v is no fault", r.err)
	}
	return r
}

func (r result) joined(kind event.Kind) string {
	var text strings.Builder
	for _, item := range r.items[kind] {
		text.WriteString(item.Text)
	}
	return text.String()
}

// verdict gives the status and reason, judging arguments as the engine does.
func (r result) verdict() string {
	if fault, ok := errors.AsType[*domain.Fault](r.err); ok {
		return "fault/" + string(fault.Reason)
	}
	if r.end.Status != event.Completed {
		return fmt.Sprintf("%s/%s", r.end.Status, r.end.Reason)
	}
	for _, call := range r.items[event.ToolCall] {
		if _, err := strictjson.Parse(call.Text, 256); err != nil && !strictjson.Blank(call.Text) {
			return "incomplete/broken_arguments"
		}
	}
	return "completed"
}

// outcome gives the verdict in the words of the recordings.
func (r result) outcome() string {
	status, reason, _ := strings.Cut(r.verdict(), "/")
	if reason == "refused" {
		return reason
	}
	return status
}

// content describes the items in one line.
func (r result) content() string {
	var out []string
	for _, kind := range []event.Kind{event.Reasoning, event.Text, event.Refusal} {
		if text := r.joined(kind); text != "" {
			out = append(out, fmt.Sprintf("%s:%s", kind, text))
		}
	}
	for _, call := range r.items[event.ToolCall] {
		out = append(out, fmt.Sprintf("%s#%s(%s)", call.Name, call.CallID, call.Text))
	}
	return strings.Join(out, " ")
}

func canonical(arguments string) string {
	if strictjson.Blank(arguments) {
		return "{}"
	}
	v := jsontext.Value(arguments)
	if err := v.Canonicalize(); err != nil {
		return arguments
	}
	return string(v)
}
