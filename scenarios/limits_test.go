package scenarios_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// sendThenRead is a client that reads nothing until it has sent everything.
func sendThenRead(t *testing.T, s *rig.Server, path, body string, chunked bool) rig.Reply {
	t.Helper()
	req := must(http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+path, strings.NewReader(body)))(t)
	req.Header.Set("Authorization", "Bearer "+s.Token)
	if chunked {
		req.ContentLength = -1
	}
	conn := must(net.Dial("tcp", req.URL.Host))(t)
	defer conn.Close()
	rig.Check(t, conn.SetDeadline(time.Now().Add(rig.Patience)))
	rig.Check(t, req.Write(conn))
	resp, err := http.ReadResponse(bufio.NewReader(conn), req)
	rig.Check(t, err)
	defer resp.Body.Close()
	return rig.Reply{Status: resp.StatusCode, Body: string(must(io.ReadAll(resp.Body))(t))}
}

func withProvider(t *testing.T, limits string) (*rig.Server, *mock.Upstream) {
	provider := mock.Start()
	t.Cleanup(provider.Close)
	return rig.Node(t, limits+"\n"+must(mock.Config(t.TempDir(), provider))(t)), provider
}

const (
	chatPath   = "/v1/chat/completions"
	chatPrompt = `{"model":"m","stream":true,"messages":[{"role":"user","content":"Hello"}]}`
)

func padded(text string, size int) string { return text + strings.Repeat(" ", size-len(text)) }

func TestTheGatewaysRequestLimit(t *testing.T) {
	t.Parallel()
	s, provider := withProvider(t, "limits: {request: 1MiB}")
	for _, chunked := range []bool{false, true} {
		provider.Add(mock.Response{Body: rig.ChatDelta("Hi") + rig.ChatEnd})
		if reply := sendThenRead(t, s, chatPath, padded(chatPrompt, 1<<20), chunked); reply.Status != http.StatusOK {
			t.Errorf("at the limit: %v", reply)
		}
		for _, size := range []int{1<<20 + 1, 20 << 20} { // the latter outgrows the sockets' buffers
			reply := sendThenRead(t, s, chatPath, padded(chatPrompt, size), chunked)
			if reply.Status != http.StatusRequestEntityTooLarge || !strings.Contains(reply.Body, "limits.request") {
				t.Errorf("%d bytes: %v", size, reply)
			}
		}
	}
}

func TestAClientThatAsksFirstIsNotInvitedToSendTooMuch(t *testing.T) {
	t.Parallel()
	s, _ := withProvider(t, "limits: {request: 1MiB}")
	conn := must(net.Dial("tcp", strings.TrimPrefix(s.URL, "http://")))(t)
	defer conn.Close()
	must(fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: 2000000\r\n\r\n", chatPath, s.Token))(t)
	if line := must(bufio.NewReader(conn).ReadString('\n'))(t); !strings.Contains(line, " 413 ") {
		t.Errorf("the answer begins with %q", line)
	}
}

func TestLongEventsOfProvidersCountAsBodies(t *testing.T) {
	t.Parallel()
	s, provider := withProvider(t, "limits: {bodies: 1MiB, request: 1MiB, event: 1MiB}")
	long := ":" + strings.Repeat(" ", 2<<20) + "\n\n" + rig.ChatDelta("Hi") + rig.ChatEnd
	stream := func() rig.Reply {
		id := s.Must(t, "POST", "/v1/generations", "{}").Get("id").Str
		return sendThenRead(t, s, "/v1/generations/"+id+"/stream?dialect=openai-chat", long, false)
	}
	provider.Add(mock.Response{Body: rig.ChatDelta("Well "), Stall: true, Rest: rig.ChatEnd})
	held, err := s.Request(t.Context(), "POST", chatPath, strings.NewReader(padded(chatPrompt, 1<<20)))
	rig.Check(t, err)
	defer held.Body.Close()
	if view := stream(); view.Get("reason").Str != "limit_exceeded" || !strings.Contains(view.Get("detail").Str, "limits.bodies") {
		t.Errorf("without room: %v", view)
	}
	provider.Add(mock.Response{Body: long})
	if reply := sendThenRead(t, s, chatPath, chatPrompt, false); !strings.Contains(reply.Body, "limits.bodies") {
		t.Errorf("through the gateway: %v", reply)
	}

	provider.Release()
	must(io.ReadAll(held.Body))(t)
	rig.Check(t, rig.Eventually(func() error { // alone, it fits
		if view := stream(); view.Get("state").Str != "committed" {
			return fmt.Errorf("with room: %v", view)
		}
		return nil
	}))
}

func TestOneOpenGenerationDoesNotFillTheInbox(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "limits: {inbox: 1MiB, event: 512KiB}")
	events := rig.Answer("{}", "Open ", "for ", "long.")
	s.Must(t, "POST", "/v1/generations/long/events", rig.Lines(events[:2]...))
	other := rig.Lines(rig.Answer("{}", strings.Repeat("word ", 20_000))...)
	for i := range 30 { // three times the inbox
		rig.Check(t, rig.Eventually(func() error {
			_, err := s.Call("POST", fmt.Sprint("/v1/generations/g", i, "/events"), other)
			return err
		}))
		if i == 15 {
			s.Must(t, "POST", "/v1/generations/long/events", rig.Lines(events[2]))
		}
	}
	rig.Check(t, errors.Join(s.Stop(), s.Start()))
	if view := s.Must(t, "POST", "/v1/generations/long/events", rig.Lines(events[3:]...)); view.Get("result.text").Str != "Open for long." {
		t.Errorf("after a restart: %v", view)
	}
}

func TestTheEndOfTheInboxIsForOpenGenerations(t *testing.T) {
	t.Parallel()
	s := rig.Node(t, "limits: {inbox: 1MiB, event: 1MiB}")
	nc := must(s.Connect())(t)
	publish := func(id string, events ...string) error {
		_, err := nc.JS.Publish(t.Context(), rig.Subject("in", id), []byte(rig.Lines(events...)))
		return err
	}
	// This is too large for the shelf, and takes over three quarters.
	events := rig.Answer("{}", strings.Repeat("word ", 160_000))
	rig.Check(t, publish("large", events[:2]...))
	count := 0
	rig.Check(t, rig.Eventually(func() error {
		count++
		err := publish(fmt.Sprint("g", count), events[0])
		if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && strings.Contains(refusal.Description, "limits.inbox") {
			return nil
		}
		return fmt.Errorf("an open over NATS gets %w", err)
	}))
	if reply := must(s.Try("POST", "/v1/generations", "{}"))(t); reply.Status != http.StatusTooManyRequests {
		t.Errorf("an open over HTTP gets %v", reply)
	}
	rig.Check(t, publish("large", events[2]))
	rig.Check(t, rig.Eventually(func() error { return publish("new", events[0]) }))
}
