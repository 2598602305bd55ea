package recovery_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/draftgate/draftgate/cmd/draftgate/node"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func status(s *rig.Server, want int, method, path, body string) error {
	reply, err := s.Try(method, path, body)
	if err == nil && (reply.Status != want || !reply.OK() && reply.Header.Get("Retry-After") == "") {
		err = fmt.Errorf("%s %s: want %d, got %v", method, path, want, reply)
	}
	return err
}

func TestLargeBodiesAreRefusedWhileOthersFillTheMemory(t *testing.T) {
	t.Parallel()
	provider := mock.Start()
	defer provider.Close()
	upstreams, err := mock.Config(t.TempDir(), provider)
	rig.Check(t, err)
	s := rig.Node(t, "limits: {bodies: 1MiB, request: 1MiB, event: 1MiB}\n"+upstreams)
	const chat = "/v1/chat/completions"
	prompt := func(kib int) string {
		return `{"model":"m","stream":true,"messages":[{"role":"user","content":"` + strings.Repeat("a ", kib<<9) + `"}]}`
	}
	provider.Add(mock.Response{Body: rig.ChatDelta("Well "), Stall: true, Rest: rig.ChatEnd})
	held, err := s.Request(t.Context(), "POST", chat, strings.NewReader(prompt(1000)))
	rig.Check(t, err)
	defer held.Body.Close()

	padded, long := strings.Repeat(" ", 100<<10)+"{}", rig.Lines(rig.Answer("{}", strings.Repeat("a ", 200<<10))...)
	rig.Check(t, status(s, http.StatusTooManyRequests, "POST", chat, prompt(100)))
	rig.Check(t, status(s, http.StatusTooManyRequests, "POST", "/v1/generations", padded))
	rig.Check(t, status(s, http.StatusTooManyRequests, "POST", generation("long")+"/events", long))
	// This reader hides the length.
	if reply, err := s.Do(t.Context(), "POST", chat, io.MultiReader(strings.NewReader(prompt(100)))); err != nil || reply.Status != http.StatusTooManyRequests {
		t.Errorf("a chunked body gets %v, %v", reply, err)
	}
	send(t, s, "small", rig.Answer("{}", "Hello")...)

	provider.Release()
	if rest, err := io.ReadAll(held.Body); err != nil || !strings.Contains(string(rest), "[DONE]") {
		t.Errorf("the call that was under way ends with %q, %v", rest, err)
	}
	rig.Check(t, rig.Eventually(func() error { return status(s, http.StatusCreated, "POST", "/v1/generations", padded) }))
	rig.Check(t, status(s, http.StatusOK, "POST", generation("long")+"/events", long))
	want(t, s, generation("long"), "state=committed")
}

func TestReadinessFailsFirstWhileStreamsDrain(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "", func(o *node.Options) { o.Drain = time.Minute })
	s.Must(t, "POST", "/v1/generations", `{"id":"g"}`)
	upload, err := s.Upload(generation("g") + "/stream?dialect=openai-chat")
	rig.Check(t, err)
	rig.Check(t, upload.Write(rig.ChatDelta("Whole ")))
	want(t, s, generation("g"), "state=buffered")

	stopped := make(chan error)
	go func() { stopped <- s.Stop() }()
	for _, err := range []error{
		rig.Eventually(func() error { return status(s, http.StatusServiceUnavailable, "GET", "/readyz", "") }),
		status(s, http.StatusOK, "GET", "/healthz", ""),
		status(s, http.StatusServiceUnavailable, "POST", "/v1/generations", "{}"),
		upload.Write(rig.ChatDelta("answer") + rig.ChatEnd),
	} {
		if err != nil {
			t.Error(err)
		}
	}
	if view, err := upload.Finish(); err != nil || view.Get("result.text").Str != "Whole answer" {
		t.Errorf("the stream ends with %v, %v", view, err)
	}
	rig.Check(t, <-stopped)
}
