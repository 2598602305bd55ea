package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
)

// tracer makes spans after the fact, from the times in a history. So nothing is held
// for an open generation, and a span survives a restart in its middle.
type tracer struct {
	trace.Tracer
	provider *sdk.TracerProvider
}

// newTracer returns nil if no spans are wanted.
func newTracer(ctx context.Context, log *slog.Logger) (*tracer, error) {
	if !spansWanted() {
		return nil, nil
	}
	// The variables are often set for a whole cluster, so this is no reason not to start.
	if otlpSetting("PROTOCOL") == "grpc" {
		log.Warn("no spans are exported: set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf, and the endpoint to the collector's HTTP port")
		return nil, nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("spans were not exported", "error", err) }))
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "draftgate")), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, fmt.Errorf("the OTLP exporter: %w", err)
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))
	return &tracer{provider.Tracer("github.com/draftgate/draftgate"), provider}, nil
}

func spansWanted() bool {
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return false
	}
	if exporters := os.Getenv("OTEL_TRACES_EXPORTER"); exporters != "" {
		return strings.Contains(strings.ToLower(exporters), "otlp")
	}
	return otlpSetting("ENDPOINT") != ""
}

func otlpSetting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

// continuing returns the context of the caller's span, if the traceparent names one.
func continuing(traceparent string) context.Context {
	return propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": traceparent})
}

func (t *tracer) decided(d decision) {
	ctx, span := t.Start(continuing(d.Open.Traceparent), "draftgate.generation", trace.WithTimestamp(d.OpenedAt()), trace.WithSpanKind(trace.SpanKindServer))
	if !span.IsRecording() {
		return
	}
	defer span.End(trace.WithTimestamp(d.stored))
	span.SetAttributes(
		attribute.String("draftgate.workspace", d.Key.Workspace), attribute.String("draftgate.generation", d.Key.ID),
		attribute.String("draftgate.policy", d.Open.Policy), attribute.String("draftgate.policy_version", d.PolicyVersion),
		attribute.String("draftgate.state", string(d.Phase())), attribute.Int("draftgate.matches", len(d.Matches)))
	if d.reason != "" {
		span.SetAttributes(attribute.String("draftgate.reason", d.reason))
	}
	if !d.Phase().HasResult() && d.Phase() != generation.Cancelled {
		span.SetStatus(codes.Error, d.reason)
	}
	for _, step := range d.History {
		span.AddEvent(string(step.State), trace.WithTimestamp(step.At))
	}
	t.span(ctx, "draftgate.first_fragment", d.firstFragment(), codes.Unset)
	t.span(ctx, "draftgate.completion", d.completion(), codes.Unset)
	t.span(ctx, "draftgate.validation", d.validation(), codes.Unset)
	t.span(ctx, "draftgate.commit", d.commit(), codes.Unset)
}

// stays names the span for the time that an action spends in a state.
var stays = map[action.State]string{
	action.AwaitingApproval: "draftgate.approval",
	action.Dispatched:       "draftgate.execution",
	action.Unknown:          "draftgate.reconciliation",
}

func (t *tracer) acted(m move) {
	name, ok := stays[m.left]
	if !ok {
		return
	}
	status := codes.Unset
	if m.State == action.Failed || m.State == action.Unknown {
		status = codes.Error
	}
	t.span(continuing(m.Traceparent), name, m.stay, status,
		attribute.String("draftgate.workspace", m.Workspace), attribute.String("draftgate.generation", m.Generation),
		attribute.String("draftgate.action", m.ID), attribute.String("draftgate.tool", m.Tool), attribute.String("draftgate.state", string(m.State)))
}

func (t *tracer) span(parent context.Context, name string, s stretch, status codes.Code, attributes ...attribute.KeyValue) {
	if s.lived() {
		_, span := t.Start(parent, name, trace.WithTimestamp(s.from), trace.WithAttributes(attributes...))
		span.SetStatus(status, "")
		span.End(trace.WithTimestamp(s.to))
	}
}
