// Package telemetry tells operators what the engine has decided: as Prometheus metrics,
// as OpenTelemetry spans and as log lines. All three carry ids, states and times, and
// nothing that a user or a model wrote.
//
// They are made from a history once it is stored, so a delta costs them nothing.
// dashboard.json and alerts.yaml go with the metrics.
package telemetry

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/generation"
)

// Telemetry observes one node.
type Telemetry struct {
	*metrics
	logbook *logbook
	// tracer is nil unless the environment asks for spans.
	tracer *tracer
}

var _ engine.Observer = (*Telemetry)(nil)

// New makes a Telemetry, which exports spans if the standard OTEL_* variables say so.
func New(ctx context.Context, log *slog.Logger) (*Telemetry, error) {
	tracer, err := newTracer(ctx, log)
	if err != nil {
		return nil, err
	}
	return &Telemetry{metrics: newMetrics(), logbook: newLogbook(log), tracer: tracer}, nil
}

// Close sends the spans that are left, for as long as ctx lasts.
func (t *Telemetry) Close(ctx context.Context) {
	if t.tracer != nil {
		_ = t.tracer.provider.Shutdown(ctx) // a failed export has been logged
	}
}

// Decided implements engine.Observer.
func (t *Telemetry) Decided(s generation.State) {
	if s.Result != nil && s.Result.Version > 1 { // a person's edit; the rest has been told
		t.countEdit(s.Result.Version)
		return
	}
	d := decision{State: s, reason: knownReason(s.Last()), stored: time.Now()}
	t.countDecision(d)
	t.logbook.decided(d)
	if t.tracer != nil {
		t.tracer.decided(d)
	}
}

// Acted implements engine.Observer.
func (t *Telemetry) Acted(a action.Action) {
	m := lastMove(a)
	t.countMove(m)
	t.logbook.acted(m)
	if t.tracer != nil {
		t.tracer.acted(m)
	}
}

// decision is a generation that has just been committed or has ended.
type decision struct {
	generation.State
	reason string
	stored time.Time
}

// at is when the generation reached a phase, or zero.
func (d decision) at(p generation.Phase) time.Time {
	for _, step := range d.History {
		if step.State == p {
			return step.At
		}
	}
	return time.Time{}
}

// stretch is a part of a generation's life. One that it did not live has a zero time.
type stretch struct {
	from, to time.Time
}

func (s stretch) lived() bool { return !s.from.IsZero() && !s.to.IsZero() }

// seconds is never below 0, though the two times may come from different clocks.
func (s stretch) seconds() float64 { return max(0, s.to.Sub(s.from).Seconds()) }

func (d decision) firstFragment() stretch { return stretch{d.OpenedAt(), d.at(generation.Buffered)} }
func (d decision) completion() stretch    { return stretch{d.OpenedAt(), d.at(generation.Assembled)} }

// validation runs until the decision, whichever way that went.
func (d decision) validation() stretch { return stretch{d.at(generation.Assembled), d.Last().At} }

// commit is the ledger's write: the record has the time at which it was decided.
func (d decision) commit() stretch { return stretch{d.at(generation.Committed), d.stored} }

// otherReason stands for a provider's own word, of which there can be any number.
const otherReason = "other"

func knownReason(last generation.Transition) string {
	if last.State == generation.Committed || slices.Contains(generation.Reasons[last.State], last.Reason) {
		return string(last.Reason)
	}
	return otherReason
}

// move is an action that has just left a state. For a new one, left is empty.
type move struct {
	action.Action
	left action.State
	stay stretch
}

func lastMove(a action.Action) move {
	last := len(a.History) - 1
	m := move{Action: a, stay: stretch{to: a.History[last].At}}
	// A late cancel adds a step without changing the state.
	for i := last - 1; i >= 0 && a.History[i].State == a.History[last-1].State; i-- {
		m.left, m.stay.from = a.History[i].State, a.History[i].At
	}
	return m
}
