package assembly

import (
	"encoding/hex"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
)

// End takes the last event, and returns the output if it is whole and passes the
// guard, or else how the generation ends.
//
// Held-back text is released only if the provider signalled the end. Where a
// stream merely stops, that text may be the first half of a secret.
func (a *Assembly) End(end *event.End) (generation.Result, *generation.Ending) {
	if end.Status == event.Completed && end.SHA256 != "" && end.SHA256 != a.checksum() {
		return generation.Result{}, generation.Endf(generation.Incomplete, domain.ChecksumMismatch, "the text received does not have the end event's sha256")
	}
	if end.Signalled() {
		for _, l := range a.lanes {
			if fault := l.close(); fault != nil {
				return generation.Result{}, generation.Fail(fault)
			}
		}
	}
	if ending := a.judge(end); ending != nil {
		return generation.Result{}, ending
	}
	calls, ending := a.parseCalls()
	if ending != nil {
		return generation.Result{}, ending
	}
	for _, call := range calls {
		if fault := a.guardCall(call.Name, string(call.Arguments), true); fault != nil {
			return generation.Result{}, generation.Fail(fault)
		}
	}
	return generation.Result{Text: a.draft.Text(event.Text), Reasoning: a.draft.Text(event.Reasoning), ToolCalls: calls}, nil
}

func (a *Assembly) checksum() string {
	a.sum.Write([]byte(a.sumText.Tail()))
	return hex.EncodeToString(a.sum.Sum(nil))
}

// judge returns nil if the stream ended in success, with no character cut in two.
func (a *Assembly) judge(end *event.End) *generation.Ending {
	fault := domain.Fault{Reason: end.Reason, Detail: end.Detail}
	switch {
	case end.Status == event.Failed:
		return generation.Fail(&fault)
	case end.Status != event.Completed:
		return &generation.Ending{Phase: generation.Incomplete, Fault: fault}
	case a.refused:
		return generation.Endf(generation.Incomplete, domain.Refused, "the model refused to answer")
	}
	for _, it := range a.items {
		if it.chars.Tail() != "" {
			return generation.Fail(malformed("the text ends in the middle of a character"))
		}
	}
	return nil
}
