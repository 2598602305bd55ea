package verbs

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// These verbs play the other side of a guardrail that calls out: an external
// checker at $NAME, or a judge whose upstream is $NAME/v1.
func init() {
	Register("checker NAME [STATUS BODY]", func(s *Script, args []string) error {
		m, ok := Kept[*mockChecker](s, args[0])
		if !ok {
			m = startChecker(s, args[0])
		}
		if m.standing.Store(nil); len(args) > 1 {
			m.standing.Store(new(readReply(s, args[1:])))
		}
		return nil
	})
	Register("consulted NAME", func(s *Script, args []string) error {
		m := Need[*mockChecker](s, args[0])
		select {
		case m.latest = <-m.calls:
			s.Print(m.latest.body)
			return m.latest.unsigned
		case <-time.After(rig.Patience):
			return errors.New("no call came")
		}
	})
	Register("unconsulted NAME", func(s *Script, args []string) error {
		if len(Need[*mockChecker](s, args[0]).calls) > 0 {
			return errors.New("a call has come")
		}
		return nil
	})
	Register("verdict NAME STATUS BODY", func(s *Script, args []string) error {
		Need[*mockChecker](s, args[0]).latest.reply <- readReply(s, args[1:])
		return nil
	})
	Register("abandoned NAME", func(s *Script, args []string) error {
		select {
		case <-Need[*mockChecker](s, args[0]).latest.over:
			return nil
		case <-time.After(rig.Patience):
			return errors.New("the caller is still waiting")
		}
	})
}

type mockChecker struct {
	calls chan checkerCall
	// latest is the call that the script has taken last.
	latest checkerCall
	// standing, if set, answers every call at once.
	standing atomic.Pointer[checkerReply]
}

type checkerCall struct {
	body     string
	unsigned error
	reply    chan checkerReply
	over     <-chan struct{}
}

// checkerReply with the status 0 drops the connection.
type checkerReply struct {
	status int
	body   string
}

func readReply(s *Script, args []string) checkerReply {
	status, err := strconv.Atoi(args[0])
	s.Check(err)
	return checkerReply{status, s.Body(args[1:])}
}

const checkerSecret = "whsec_" + "c2NlbmFyaW9zLW9ubHk="

var verdictLabel = regexp.MustCompile(`VERDICT-\w+`)

func startChecker(s *Script, name string) *mockChecker {
	signer, err := standard.NewWebhook(checkerSecret)
	s.Check(errors.Join(err, os.WriteFile(s.MkAbs("checker.secret"), []byte(checkerSecret), 0o600)))
	m := &mockChecker{calls: make(chan checkerCall, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		call := checkerCall{body: string(body), reply: make(chan checkerReply, 1), over: r.Context().Done()}
		judge := r.URL.Path == "/v1/chat/completions"
		if !judge {
			call.unsigned = signer.Verify(body, r.Header)
		}
		if standing := m.standing.Load(); standing != nil {
			call.reply <- *standing
		}
		m.calls <- call
		select {
		case <-call.over:
		case reply := <-call.reply:
			if reply.status == 0 {
				panic(http.ErrAbortHandler)
			}
			if judge {
				words := strings.ReplaceAll(reply.body, "LABEL", verdictLabel.FindString(call.body))
				reply.body = `{"choices":[{"index":0,"finish_reason":"stop","message":{"content":` + rig.Quote(words) + "}}]}"
			}
			w.WriteHeader(reply.status)
			_, _ = io.WriteString(w, reply.body) // the caller has gone
		}
	}))
	s.Defer(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.Setenv(name, server.URL)
	s.Setenv("SECRET_FILE", s.MkAbs("checker.secret"))
	Keep(s, name, m)
	return m
}
