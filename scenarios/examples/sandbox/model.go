package sandbox

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/adapters/dialect"
)

// Model is a provider of all four APIs that answers from a script.
type Model struct {
	pace time.Duration

	mu    sync.Mutex
	asked []Request
	hold  chan struct{}
}

// Request is what the model was sent.
type Request struct {
	Authorization, Body string
}

// Asked lists the requests so far.
func (m *Model) Asked() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.asked)
}

// Hold makes the next answer stop halfway, until release is called.
func (m *Model) Hold() (release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	hold := make(chan struct{})
	m.hold = hold
	return func() { close(hold) }
}

func (m *Model) take(r Request) (hold chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.asked, hold, m.hold = append(m.asked, r), m.hold, nil
	return hold
}

var dialects = map[string]dialect.Name{
	"/v1/chat/completions": dialect.OpenAIChat, "/v1/responses": dialect.OpenAIResponses, "/v1/messages": dialect.Anthropic,
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a short one fits no script
	hold, request := m.take(Request{r.Header.Get("Authorization"), string(body)}), gjson.ParseBytes(body)
	streamed := request.Get("stream").Bool() || strings.HasSuffix(r.URL.Path, ":streamGenerateContent")
	if w.Header().Set("Content-Type", "application/json"); streamed {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	events := strings.SplitAfter(answer(request).In(cmp.Or(dialects[r.URL.Path], dialect.Gemini), streamed), "\n\n")
	for i, event := range events {
		if hold != nil && i == len(events)/2 {
			select {
			case <-hold:
			case <-r.Context().Done():
			}
		}
		if _, err := io.WriteString(w, event); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		time.Sleep(m.pace)
	}
}
