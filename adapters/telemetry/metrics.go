package telemetry

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/guard"
)

// Buckets in seconds, for what draftgate does, what a model or a tool does, and what a
// person does.
var (
	ownTime    = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30}
	remoteTime = []float64{.01, .025, .05, .1, .25, .5, 1, 2, 4, 8, 15, 30, 60, 120, 300, 900}
	humanTime  = []float64{1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 12 * 3600, 24 * 3600, 72 * 3600}
)

// metrics has only labels whose values are words of draftgate's own, so no caller can
// make the number of series grow.
type metrics struct {
	registry *prometheus.Registry

	firstFragment, completion, validation, commit prometheus.Histogram
	approval, execution                           *prometheus.HistogramVec

	endings, differing, matches, checks, steps, reconnects *prometheus.CounterVec
	unknown                                                prometheus.Counter
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(registry)
	seconds := func(name, help string, buckets []float64) prometheus.HistogramOpts {
		return prometheus.HistogramOpts{Name: "draftgate_" + name + "_seconds", Help: help, Buckets: buckets}
	}
	outcome := []string{"outcome"}
	m := &metrics{
		registry:      registry,
		firstFragment: auto.NewHistogram(seconds("first_fragment", "From the open to the first delta.", remoteTime)),
		completion:    auto.NewHistogram(seconds("completion", "From the open to the terminal signal of a whole answer.", remoteTime)),
		validation:    auto.NewHistogram(seconds("validation", "From the terminal signal to the decision: checkers, schemas and checks.", ownTime)),
		commit:        auto.NewHistogram(seconds("commit", "From the decision to commit until it is stored durably.", ownTime)),
		approval:      auto.NewHistogramVec(seconds("approval", "How long an action waited for approval, by its next state.", humanTime), outcome),
		execution:     auto.NewHistogramVec(seconds("execution", "How long one call to a tool took, by the action's next state.", remoteTime), outcome),

		endings:    auto.NewCounterVec(total("generations", "Decided generations."), []string{"state", "reason"}),
		differing:  auto.NewCounterVec(total("differing_drafts", "Drafts that showed something other than a committed result."), []string{"cause"}),
		matches:    auto.NewCounterVec(total("matches", "Places where a guardrail applied."), []string{"stage", "action"}),
		checks:     auto.NewCounterVec(total("checks", "Questions put by guardrails that call out."), []string{"stage", "outcome"}),
		steps:      auto.NewCounterVec(total("action_steps", "Times that an action entered a state."), []string{"state"}),
		reconnects: auto.NewCounterVec(total("reconnects", "Viewers who came back with a cursor."), []string{"transport"}),
		unknown:    auto.NewCounter(total("unknown_outcomes", "Calls to a tool that may or may not have had their effect.")),
	}
	m.beginAtZero()
	return m
}

func total(name, help string) prometheus.CounterOpts {
	return prometheus.CounterOpts{Name: "draftgate_" + name + "_total", Help: help}
}

// The causes for which a draft differs from the result.
const (
	uncommitted = "uncommitted"
	changed     = "changed"
	edited      = "edited"
)

// beginAtZero makes every series, since increase() overlooks the first event of one
// that begins at 1.
func (m *metrics) beginAtZero() {
	m.endings.WithLabelValues(string(generation.Committed), "")
	m.endings.WithLabelValues(string(generation.Incomplete), otherReason)
	for state, reasons := range generation.Reasons {
		for _, reason := range reasons {
			m.endings.WithLabelValues(string(state), string(reason))
		}
	}
	for _, stage := range []guard.Stage{guard.Input, guard.Output} {
		for _, a := range []guard.Action{guard.Block, guard.Mask, guard.Flag} {
			m.matches.WithLabelValues(string(stage), string(a))
		}
		for _, outcome := range []string{generation.Passed, generation.Matched, generation.Unavailable, generation.FailedOpen} {
			m.checks.WithLabelValues(string(stage), outcome)
		}
	}
	for _, rule := range action.Table {
		if rule.To != action.Compensated { // what moves is the action that undoes it
			m.steps.WithLabelValues(string(rule.To))
		}
		for _, from := range rule.From {
			if stay := m.stayIn(from); stay != nil {
				stay.WithLabelValues(string(rule.To))
			}
		}
	}
	m.differing.WithLabelValues(uncommitted)
	m.differing.WithLabelValues(changed)
	m.differing.WithLabelValues(edited)
	m.reconnects.WithLabelValues("sse")
	m.reconnects.WithLabelValues("nats")
}

// stayIn is the histogram of the time that actions spend in a state, if there is one.
func (m *metrics) stayIn(state action.State) *prometheus.HistogramVec {
	switch state {
	case action.AwaitingApproval:
		return m.approval
	case action.Dispatched:
		return m.execution
	}
	return nil
}

// Handler serves the metrics, with the engine's own counts. Call it once.
func (m *metrics) Handler(stats func() engine.Stats) http.Handler {
	auto := promauto.With(m.registry)
	auto.NewGaugeFunc(prometheus.GaugeOpts{Name: "draftgate_open_generations", Help: "Generations that are not decided yet."},
		func() float64 { return float64(stats().Open) })
	auto.NewCounterFunc(total("duplicate_events", "Events dropped as repeats."),
		func() float64 { return float64(stats().Duplicates) })
	auto.NewCounterFunc(total("late_events", "Events dropped because their generation takes no more."),
		func() float64 { return float64(stats().Late) })
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// Resumed counts a viewer who resumes a draft over SSE.
func (m *metrics) Resumed() { m.reconnects.WithLabelValues("sse").Inc() }

// CaughtUp counts a viewer who catches up over NATS.
func (m *metrics) CaughtUp() { m.reconnects.WithLabelValues("nats").Inc() }

func (m *metrics) countDecision(d decision) {
	observe(m.firstFragment, d.firstFragment())
	observe(m.completion, d.completion())
	observe(m.validation, d.validation())
	observe(m.commit, d.commit())
	for _, match := range d.Matches {
		m.matches.WithLabelValues(string(match.Stage), string(match.Action)).Inc()
	}
	for _, step := range d.History {
		for _, check := range step.Checks {
			m.checks.WithLabelValues(string(check.Stage), check.Outcome).Inc()
		}
	}
	if _, same := d.ResultDraft(); d.Original != nil && !same {
		m.differing.WithLabelValues(changed).Inc()
	} else if d.Original == nil && d.Draft.Cursor > 0 {
		m.differing.WithLabelValues(uncommitted).Inc()
	}
	m.endings.WithLabelValues(string(d.Phase()), d.reason).Inc()
}

// countEdit counts a draft once, however often its result is edited.
func (m *metrics) countEdit(version int) {
	if version == 2 {
		m.differing.WithLabelValues(edited).Inc()
	}
}

func (m *metrics) countMove(mv move) {
	if stay := m.stayIn(mv.left); stay != nil {
		observe(stay.WithLabelValues(string(mv.State)), mv.stay)
	}
	if mv.State == action.Unknown {
		m.unknown.Inc()
	}
	m.steps.WithLabelValues(string(mv.State)).Inc()
}

func observe(histogram prometheus.Observer, s stretch) {
	if s.lived() {
		histogram.Observe(s.seconds())
	}
}
