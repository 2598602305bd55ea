package telemetry

import (
	"context"
	"log/slog"
	"strings"

	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"github.com/draftgate/draftgate/domain/action"
)

// linesPerSecond is how many commits, and how many endings, are logged at the level
// info. The rest drop to debug, so that a busy node does not spend its time on its log.
const linesPerSecond = 20

// logbook logs a line for each decision.
type logbook struct {
	log              *slog.Logger
	commits, endings *rate.Limiter
}

func newLogbook(log *slog.Logger) *logbook {
	return &logbook{log, rate.NewLimiter(linesPerSecond, linesPerSecond), rate.NewLimiter(linesPerSecond, linesPerSecond)}
}

func (l *logbook) decided(d decision) {
	level, allowance := slog.LevelDebug, l.endings
	if d.Phase().HasResult() {
		allowance = l.commits
	}
	if allowance.AllowN(d.stored, 1) {
		level = slog.LevelInfo
	}
	if !l.log.Enabled(context.Background(), level) {
		return
	}
	path := make([]string, len(d.History))
	for i, step := range d.History {
		path[i] = string(step.State)
	}
	l.log.LogAttrs(context.Background(), level, "generation decided",
		slog.String("workspace", d.Key.Workspace), slog.String("generation", d.Key.ID), ifSet("policy", d.Open.Policy),
		slog.String("state", string(d.Phase())), ifSet("reason", d.reason), slog.String("path", strings.Join(path, ">")),
		slog.Int64("ms", d.stored.Sub(d.OpenedAt()).Milliseconds()), slog.Int("matches", len(d.Matches)), traceID(d.Open.Traceparent))
}

func (l *logbook) acted(m move) {
	level := slog.LevelInfo
	if m.State == action.Unknown {
		level = slog.LevelWarn
	}
	l.log.LogAttrs(context.Background(), level, "action moved",
		slog.String("workspace", m.Workspace), slog.String("generation", m.Generation), slog.String("action", m.ID),
		slog.String("tool", m.Tool), ifSet("from", string(m.left)), slog.String("state", string(m.State)), traceID(m.Traceparent))
}

// ifSet returns the empty attribute, which is not logged, for an empty value.
func ifSet(key, value string) slog.Attr {
	if value == "" {
		return slog.Attr{}
	}
	return slog.String(key, value)
}

func traceID(traceparent string) slog.Attr {
	if caller := trace.SpanContextFromContext(continuing(traceparent)); caller.IsValid() {
		return slog.String("trace_id", caller.TraceID().String())
	}
	return slog.Attr{}
}
