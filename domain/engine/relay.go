package engine

import (
	"context"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/assembly"
	"github.com/draftgate/draftgate/domain/callout"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/policy"
)

// Call describes a generation that draftgate itself asks a provider for.
type Call struct {
	// Relay names the key that asks.
	Relay string
	// Screening is how the request fared. If it has a fault, the generation ends at once.
	Screening callout.Screening
	// Reserved is charged to a key's quota until the decision, and for good if
	// the node dies first.
	Reserved generation.Charge
	// Cost settles the charge, from what the provider reported, if anything, and
	// the bytes that it sent. A block costs nothing. Cost must not block.
	Cost func(p generation.Provider, size int) (tokens int64)
}

// Relay is a Feed whose guarded output also goes back to the client who asked.
type Relay struct {
	Feed
}

// OpenLive begins a generation under a fresh id, tied to the caller's connection.
// It does not wait for the ledger, so that the write can overlap with the upstream
// request. Nothing may go to the client before Opened has returned.
func (e *Engine) OpenLive(key domain.Key, fields event.Open, call Call) (*Relay, error) {
	fields, err := e.resolve(key, fields)
	if err != nil {
		return nil, err
	}
	r, err := e.create(key, fields, &call)
	if r == nil && err == nil {
		err = domain.Errorf(domain.CodeConflict, "the id %s is taken", key.ID)
	}
	if err != nil {
		return nil, err
	}
	return &Relay{Feed{r}}, nil
}

// beginCall is begin for a Call.
func (r *runner) beginCall(fields event.Open, t terms, call *Call) {
	r.live, r.call = true, call
	r.progress.Matches, r.progress.Checks = call.Screening.Matches, call.Screening.Checks
	r.begin(fields, t, time.Now())
	r.output.Relay()
	if call.Screening.Fault != nil {
		r.end(generation.Fail(call.Screening.Fault))
	}
}

// Policy is the one that the generation runs under.
func (f *Relay) Policy() *policy.Policy { return f.r.policy }

// Opened waits until the generation's first record is stored.
func (f *Relay) Opened(ctx context.Context) error { return f.r.stored(ctx, f.r.opened) }

// Take returns the text that the guard has released since the last call. It is
// valid until the next Delta or End. Ask once more after Decided: a policy with a
// checker that can block or mask releases everything only then.
func (f *Relay) Take() []assembly.Release {
	f.r.mu.Lock()
	defer f.r.mu.Unlock()
	if f.r.held {
		return nil
	}
	return f.r.output.Take()
}

// Pending reports whether Take has yet to give some of a buffer's text, leaving
// aside what it has ready.
func (f *Relay) Pending(item string, kind event.Kind) bool {
	f.r.mu.Lock()
	defer f.r.mu.Unlock()
	return f.r.held || f.r.output.Pending(item, kind)
}

// Aside guards a whole text that stands beside the answer, such as a citation or
// a vendor's field. If it may not pass, ok is false and, unless End came first,
// the generation fails. Checkers do not see such text.
func (f *Relay) Aside(text string, isJSON bool) (guarded string, ok bool) {
	r := f.r
	r.mu.Lock()
	defer r.mu.Unlock()
	guarded, fault := r.output.Aside(text, isJSON)
	if fault == nil {
		return guarded, true
	}
	if !r.sealed {
		if fault.Reason == domain.GuardrailBlocked {
			r.output.Truncate()
		}
		r.end(generation.Fail(fault))
	}
	return "", false
}

// Cancel stops the generation, unless it is decided first.
func (f *Relay) Cancel(reason domain.Reason) {
	f.r.mu.Lock()
	defer f.r.mu.Unlock()
	f.r.cancel(reason, generation.By{})
}

// Charged is what the generation counts against its key's quota: the reservation,
// and after Decided the settled cost.
func (f *Relay) Charged() int64 {
	s, _ := f.r.snapshot()
	return s.Charge.Tokens
}
