package assembly

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/strictjson"
)

// describe takes a call's name and id, and announces the call once it has a name.
func (a *Assembly) describe(it *item, d *event.Delta) *domain.Fault {
	if d.Name != "" && it.name != "" && d.Name != it.name || d.CallID != "" && it.callID != "" && d.CallID != it.callID {
		return &domain.Fault{Reason: domain.ConflictingEvent, Detail: "tool_call item " + strconv.Quote(it.id) + " changes its name or call_id"}
	}
	it.callID = cmp.Or(it.callID, d.CallID)
	if it.name != "" || d.Name == "" {
		return nil
	}
	it.name = d.Name
	// A model writes the name too, and like the arguments it cannot be rewritten.
	if fault := a.guardCall(it.name, it.name, false); fault != nil {
		return fault
	}
	a.draft.AddCall(it.id, it.callID, it.name)
	return nil
}

func (a *Assembly) guardCall(tool, text string, isJSON bool) *domain.Fault {
	opts := a.guardOptions()
	opts.Tool, opts.JSON, opts.Aside = tool, isJSON, !isJSON
	stream := a.guard.Stream(opts)
	_, err := stream.Write(text)
	if err == nil {
		_, err = stream.Close()
	}
	a.matches = addMatches(a.matches, stream, string(event.ToolCall))
	return a.guardFault(err)
}

// parseCalls reads every call's arguments. One bad call spoils them all, since
// the rest may depend on it.
func (a *Assembly) parseCalls() ([]generation.ToolCall, *generation.Ending) {
	var calls []generation.ToolCall
	for i, it := range a.calls {
		if it.name == "" {
			return nil, generation.Endf(generation.Incomplete, domain.BrokenArguments, "tool call %d has no name", i+1)
		}
		text := string(it.text)
		if strictjson.Blank(text) {
			text = "{}"
		}
		args, err := strictjson.Parse(text, a.limits.JSONDepth)
		if errors.Is(err, strictjson.ErrTooDeep) {
			return nil, generation.Fail(exceeded("the arguments of tool call %d are %v", i+1, err))
		} else if err != nil {
			return nil, generation.Endf(generation.Incomplete, domain.BrokenArguments, "the arguments of tool call %d are not one JSON value: %v", i+1, err)
		}
		calls = append(calls, generation.ToolCall{CallID: cmp.Or(it.callID, "call_"+strconv.Itoa(i)), Name: it.name, Arguments: args})
	}
	return calls, nil
}
