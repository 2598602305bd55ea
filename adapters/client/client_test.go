package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
	"github.com/draftgate/draftgate/scenarios/samples"
)

var completed = event.End{Status: event.Completed}

// setUp gives a context whose deadline only keeps a broken test from hanging.
func setUp(t *testing.T) (context.Context, *server, *client.Client) {
	t.Parallel()
	s, c := startServer()
	t.Cleanup(s.remove)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	return ctx, s, c
}

func TestEveryoneOutlivesARestartThatLosesTheInbox(t *testing.T) {
	ctx, s, c := setUp(t)
	p := must(c.Produce(ctx, "g", event.Open{}))
	check(p.Text("one, "))

	seen, heard := make(chan struct{}), make(chan string, 3)
	go func() {
		var last client.Update
		for u, err := range c.Watch(ctx, "g") {
			if check(err); last.Frame.Type == "" {
				defer func() { heard <- last.Draft.Text(event.Text) }()
				close(seen)
			}
			last = u
		}
	}()
	go func() { heard <- must(c.Wait(ctx, "g")).Result.Text }()
	go func() {
		for batch, err := range c.Consume(ctx, "") {
			check(err)
			heard <- batch.Records[0].Result.Text
			return
		}
	}()
	<-seen
	for must(c.View(ctx, "g")).NextSeq < 2 {
		time.Sleep(5 * time.Millisecond)
	}

	check(s.Close())
	inbox := must(filepath.Glob(filepath.Join(s.options.Data, "jetstream", "*", "streams", "DRAFTGATE_INBOX")))
	check(os.RemoveAll(inbox[0]))
	check(p.Text("two, "))
	s.start()
	check(p.Text("three"))

	const want = "one, two, three"
	if view := must(p.End(completed)); view.Result == nil || view.Result.Text != want {
		t.Fatalf("the producer got %+v", view)
	}
	for range cap(heard) {
		if got := <-heard; got != want {
			t.Errorf("a reader got %q", got)
		}
	}
}

func TestProducerJoinsCharactersInEachBuffer(t *testing.T) {
	ctx, _, c := setUp(t)
	p := must(c.Produce(ctx, "", event.Open{}))
	for _, b := range []byte("né 😀") {
		check(p.Text(string([]byte{b})))
		check(p.Send(event.Delta{Kind: event.Reasoning, Text: "x"}))
	}
	if view := must(p.End(completed)); view.Result == nil || view.Result.Text != "né 😀" {
		t.Errorf("got %+v", view)
	}
}

func TestAnAnswerWithAHoleDoesNotCommit(t *testing.T) {
	ctx, _, c := setUp(t)
	for name, d := range map[string]event.Delta{
		"half a character": {Text: "\xc3"},
		"a stray byte":     {Text: "a\xffb"},
		"a bad name":       {Kind: event.ToolCall, Name: "a\nb"},
	} {
		p := must(c.Produce(ctx, "", event.Open{}))
		check(p.Text("fine"))
		_ = p.Send(d) // as a careless caller would
		if view := must(p.End(completed)); view.Reason != domain.ChecksumMismatch {
			t.Errorf("%s: got %+v", name, view)
		}
	}
}

func TestProducerHearsOfACancel(t *testing.T) {
	ctx, _, c := setUp(t)
	p := must(c.Produce(ctx, "g", event.Open{}))
	must(c.Cancel(ctx, "g"))
	var err error
	for ; err == nil; time.Sleep(5 * time.Millisecond) {
		err = p.Text("more ")
	}
	if view := must(p.End(completed)); !errors.Is(err, client.ErrDecided) || view.State != generation.Cancelled {
		t.Errorf("got %v and %+v", err, view)
	}
	if _, err := c.Produce(ctx, "g", event.Open{}); !domain.Is(err, domain.CodeConflict) {
		t.Errorf("using the id again: %v", err)
	}
}

func TestAStreamPastTheLimitGetsItsVerdict(t *testing.T) {
	ctx, _, c := setUp(t)
	must(c.Open(ctx, "g", event.Open{}))
	chunk := `data: {"choices":[{"delta":{"content":"` + strings.Repeat("word ", 200) + `"}}]}` + "\n\n"
	view, err := c.PostStream(ctx, "g", dialect.OpenAIChat, strings.NewReader(strings.Repeat(chunk, 20000)))
	if err != nil || view.Reason != domain.LimitExceeded {
		t.Errorf("got %v and the reason %q", err, view.Reason)
	}
}

func TestAFailedReadIsNoCleanEnd(t *testing.T) {
	ctx, _, c := setUp(t)
	must(c.Open(ctx, "g", event.Open{}))
	cause := errors.New("the provider went away")
	looksWhole := strings.NewReader(`data: {"candidates":[{"content":{"parts":[{"text":"Hi"}]},"finishReason":"STOP"}]}` + "\n\n")
	body := io.MultiReader(looksWhole, afterContent{ctx, c}, iotest.ErrReader(cause))
	if _, err := c.PostStream(ctx, "g", dialect.Gemini, body); err == nil {
		t.Error("no error")
	}
	if view := must(c.Wait(ctx, "g")); view.Reason != domain.Interrupted {
		t.Errorf("got %+v", view)
	}
}

// afterContent is an empty reader that ends once generation g has content.
type afterContent struct {
	ctx context.Context
	c   *client.Client
}

func (r afterContent) Read([]byte) (int, error) {
	for must(r.c.View(r.ctx, "g")).State == generation.Received {
		time.Sleep(5 * time.Millisecond)
	}
	return 0, io.EOF
}

func TestRecordsHistoryAndLedgerAgree(t *testing.T) {
	ctx, _, c := setUp(t)
	must(c.PostEvents(ctx, "g", strings.NewReader(samples.Events)))
	state := must(generation.Fold(domain.Key{}, must(c.Records(ctx, "g"))))
	if history := must(c.History(ctx, "g")); len(history) != 5 || !reflect.DeepEqual(history, state.History) {
		t.Errorf("the history is %v, the records give %v", history, state.History)
	}
	var v ledger.Verifier
	if last := must(c.Ledger(ctx, v.Add)); last != 3 || v.Records != 3 || v.Problems != nil {
		t.Errorf("last is %d, and the verifier has %+v", last, v)
	}
}

func TestErrorsHaveCodes(t *testing.T) {
	ctx, s, c := setUp(t)
	expect := func(code domain.Code) func(any, error) {
		return func(_ any, err error) {
			if t.Helper(); !domain.Is(err, code) {
				t.Errorf("want %s, got %v", code, err)
			}
		}
	}
	if !must(c.Open(ctx, "g", event.Open{})).Created || must(c.Open(ctx, "g", event.Open{})).Created {
		t.Error("Created must be true the first time only")
	}
	expect(domain.CodeConflict)(c.Open(ctx, "g", event.Open{Session: "other"}))
	expect(domain.CodeUnknownPolicy)(c.Open(ctx, "", event.Open{Policy: "absent"}))
	expect(domain.CodeMalformed)(c.PostEvents(ctx, "g", strings.NewReader("{")))
	expect(domain.CodeInvalid)(c.View(ctx, "g/history"))
	expect(domain.CodeUnauthorized)(must(client.New(s.URL, "wrong")).View(ctx, "g"))

	proxy := httptest.NewServer(http.RedirectHandler("/login", http.StatusFound))
	defer proxy.Close()
	expect(domain.CodeInternal)(must(client.New(proxy.URL, "")).Cancel(ctx, "g"))

	check(s.Close())
	c.Patience = time.Millisecond
	_, err := c.Wait(ctx, "g")
	if !domain.Is(err, domain.CodeUnavailable) || !errors.Is(err, client.ErrUnreachable) {
		t.Errorf("with no server: %v", err)
	}
}

// The real server cannot be made to lose frames, so this one plays a script.
func TestWatchResumes(t *testing.T) {
	t.Parallel()
	delta := func(from int, text string) string {
		return fmt.Sprintf(`data: {"type":"delta","from":%d,"to":%d,"parts":[{"item":"0","kind":"text","text":%q}]}`+"\n\n", from, from+len(text), text)
	}
	script := []struct {
		cursor, body string
		hang         bool
	}{
		{"0", delta(0, "ab") + delta(2, "c")[:20], false}, // drops inside a frame
		{"2", delta(2, "c") + delta(2, "c"), true},        // repeats one, and falls silent
		{"3", delta(5, "f"), false},                       // skips some
		{"0", delta(0, "abcdef") + `data: {"type":"state","state":"committed","cursor":6}` + "\n\n", false},
	}
	var connections atomic.Int32
	fake := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		step := script[connections.Add(1)-1]
		if got := r.Header.Get("Last-Event-ID"); got != step.cursor {
			t.Errorf("resumed from %s, want %s", got, step.cursor)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, step.body)
		if w.(http.Flusher).Flush(); step.hang {
			<-r.Context().Done()
		}
	}))
	defer fake.Close()
	c := must(client.New(fake.URL, ""))
	c.Silence = time.Second
	var drafts []string
	for u, err := range c.Watch(t.Context(), "g") {
		check(err)
		drafts = append(drafts, u.Draft.Text(event.Text))
	}
	if want := []string{"ab", "abc", "abcdef", "abcdef"}; !slices.Equal(drafts, want) {
		t.Errorf("got %q, want %q", drafts, want)
	}
}
