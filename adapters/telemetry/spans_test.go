package telemetry_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	collect "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// export runs work on a node whose endpoint is a collector, and returns what arrived there.
func export(t *testing.T, work func(node), env ...string) (spans []*otlp.Span) {
	t.Helper()
	var mu sync.Mutex
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var batch collect.ExportTraceServiceRequest
		if err := proto.Unmarshal(body, &batch); err != nil || r.URL.Path != "/v1/traces" || bytes.Contains(body, []byte(private)) {
			t.Errorf("%s got %q (%v)", r.URL.Path, body, err)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, resource := range batch.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				spans = append(spans, scope.Spans...)
			}
		}
	}))
	defer collector.Close()
	n := start(t, append(env, "OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)...)
	work(n)
	n.Close(t.Context())
	mu.Lock()
	defer mu.Unlock()
	return spans
}

func TestSpansContinueTheCallersTrace(t *testing.T) {
	spans := export(t, func(n node) {
		n.Decided(commit())
		n.Decided(incomplete(private))
		pay(n)
	})
	names := map[string]string{callerSpan: "caller"}
	for _, s := range spans {
		names[hex.EncodeToString(s.SpanId)] = strings.TrimPrefix(s.Name, "draftgate.")
	}
	var got []string
	for _, s := range spans {
		if hex.EncodeToString(s.TraceId) != traceID {
			t.Errorf("%s is in the trace %x", s.Name, s.TraceId)
		}
		// These end when they are observed, which no test can time.
		line := names[hex.EncodeToString(s.ParentSpanId)] + ">" + names[hex.EncodeToString(s.SpanId)]
		if !strings.HasSuffix(line, "generation") && !strings.HasSuffix(line, "commit") {
			line += fmt.Sprint(" ", math.Round(float64(s.EndTimeUnixNano-s.StartTimeUnixNano)/1e9))
		}
		if s.Status.GetCode() == otlp.Status_STATUS_CODE_ERROR {
			line += " error"
		}
		got = append(got, line)
	}
	want := []string{
		"generation>first_fragment 1", "generation>completion 8", "generation>validation 3", "generation>commit", "caller>generation",
		"generation>first_fragment 1", "caller>generation error",
		"caller>approval 60", "caller>execution 10 error", "caller>reconciliation 20",
	}
	if !slices.Equal(got, want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func TestTheEnvironmentAndTheCallerDecideOnSpans(t *testing.T) {
	for _, c := range []struct {
		traceparent string
		env         []string
		want        int
	}{
		{"", nil, 5},
		{"not a traceparent", nil, 5},
		{strings.TrimSuffix(traceparent, "01") + "00", nil, 0},
		{"", []string{"OTEL_TRACES_SAMPLER", "always_off"}, 0},
		{traceparent, []string{"OTEL_SDK_DISABLED", "TRUE"}, 0},
		{traceparent, []string{"OTEL_TRACES_EXPORTER", "none"}, 0},
		{traceparent, []string{"OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"}, 0},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			s := commit()
			s.Open.Traceparent = c.traceparent
			if spans := export(t, func(n node) { n.Decided(s) }, c.env...); len(spans) != c.want {
				t.Errorf("got %d spans", len(spans))
			}
		})
	}
}
