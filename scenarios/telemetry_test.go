package scenarios_test

import (
	"bytes"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestARequestsTraceReachesTheCollectorAndTheLog(t *testing.T) {
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	raw, _ := hex.DecodeString(traceID)
	var spans atomic.Int64
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		spans.Add(int64(bytes.Count(body, raw)))
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", collector.URL+"/v1/traces")

	s := rig.Node(t, "")
	s.Must(t, "POST", "/v1/generations/g1/events", rig.Lines(rig.Answer("{}", "Confidential")...), "Traceparent: 00-"+traceID+"-b7ad6b7169203331-01")
	rig.Check(t, s.Stop())
	if spans.Load() != 5 {
		t.Errorf("the collector got %d spans of the trace, not the generation's and its four parts", spans.Load())
	}
	if log := s.Log(); !strings.Contains(log, "generation=g1") || !strings.Contains(log, "trace_id="+traceID) || strings.Contains(log, "Confidential") {
		t.Errorf("the log is %s", log)
	}
}
