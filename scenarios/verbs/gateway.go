package verbs

import (
	"context"
	"flag"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// These verbs stand on both sides of the gateway: as its providers and its clients.
func init() {
	provider := Need[*mock.Upstream]
	Register("providers NAME [NAME...]", providers)
	Register("gives [-status N] [-H HEADER] [-stall] [-rest TEXT] [-break] NAME [LINE...]", gives)
	Register("says [-whole] [-tool NAME] [-args JSON] [-length] [-cut] [-stall] NAME DIALECT [TEXT...]", says)
	Register("proceeds NAME", func(s *Script, args []string) error {
		provider(s, args[0]).Release()
		return nil
	})
	Register("received NAME COUNT", received)
	Register("serving NAME COUNT", func(s *Script, args []string) error {
		return rig.Eventually(func() error {
			if open := provider(s, args[0]).Open(); strconv.Itoa(open) != args[1] {
				return fmt.Errorf("%s has %d open requests", args[0], open)
			}
			return nil
		})
	})
	Register("prompt [-whole] [-as NAME] [-H HEADER] [-key TOKEN] DIALECT TEXT [FIELDS]", prompt)
	Register("hears NAME REGEXP", func(s *Script, args []string) error {
		return rig.Eventually(func() error {
			got := Need[*listener](s, args[0]).soFar()
			if !regexp.MustCompile(args[1]).MatchString(got.Body) {
				return fmt.Errorf("%s has only: %v", args[0], got)
			}
			return relayed(s, got)
		})
	})
	Register("heard NAME", func(s *Script, args []string) error {
		l := Need[*listener](s, args[0])
		<-l.done
		return relayed(s, l.soFar())
	})
	Register("hangup NAME", func(s *Script, args []string) error {
		Need[*listener](s, args[0]).hangUp()
		return nil
	})
}

// providers starts mocks, and sets UPSTREAMS to the configuration that names them.
func providers(s *Script, names []string) error {
	var mocks []*mock.Upstream
	for _, name := range names {
		u := mock.Start()
		s.Defer(u.Close)
		Keep(s, name, u)
		mocks = append(mocks, u)
	}
	yaml, err := mock.Config(s.MkAbs("."), mocks...)
	s.Setenv("UPSTREAMS", yaml)
	s.Setenv("UPSTREAM_KEY", mock.Key)
	return err
}

func gives(s *Script, args []string) error {
	r := mock.Response{Header: map[string]string{}}
	args = s.Flags(args, func(f *flag.FlagSet) {
		f.IntVar(&r.Status, "status", 0, "")
		f.BoolVar(&r.Stall, "stall", false, "")
		f.BoolVar(&r.Break, "break", false, "")
		f.Func("rest", "", func(rest string) error { r.Rest = s.Body([]string{rest}); return nil })
		f.Func("H", "", func(h string) error {
			name, value, _ := strings.Cut(h, ": ")
			r.Header[name] = value
			return nil
		})
	})
	r.Body = s.Body(args[1:])
	Need[*mock.Upstream](s, args[0]).Add(r)
	return nil
}

// says queues an answer. With -stall, its ending waits for the verb proceeds.
func says(s *Script, args []string) error {
	var a mock.Answer
	var whole, stall bool
	args = s.Flags(args, func(f *flag.FlagSet) {
		f.BoolVar(&whole, "whole", false, "")
		f.BoolVar(&stall, "stall", false, "")
		f.BoolVar(&a.Length, "length", false, "")
		f.BoolVar(&a.Cut, "cut", false, "")
		f.StringVar(&a.Tool, "tool", "", "")
		f.StringVar(&a.Arguments, "args", "{}", "")
	})
	name, err := dialect.Parse(args[1])
	s.Check(err)
	a.Text = args[2:]
	r := mock.Response{Body: a.In(name, !whole), Stall: stall}
	if a.Cut = true; stall {
		start := a.In(name, !whole)
		r.Body, r.Rest = start, strings.TrimPrefix(r.Body, start)
	}
	Need[*mock.Upstream](s, args[0]).Add(r)
	return nil
}

// received waits until a provider has had exactly so many requests, and prints the last.
func received(s *Script, args []string) error {
	var requests []mock.Request
	_ = rig.Eventually(func() error { // the count is judged below
		want, _ := strconv.Atoi(args[1])
		if requests = Need[*mock.Upstream](s, args[0]).Requests(); len(requests) < want {
			return io.ErrUnexpectedEOF
		}
		return nil
	})
	if strconv.Itoa(len(requests)) != args[1] {
		return fmt.Errorf("%s has had %d requests", args[0], len(requests))
	} else if len(requests) == 0 {
		return nil
	}
	last := requests[len(requests)-1]
	head, err := json.Marshal(last)
	if s.Print(strings.TrimSuffix(string(head), "}")); last.Body != "" {
		s.Print(`,"body":` + last.Body)
	}
	s.Print("}")
	return err
}

// listener is a client that reads a response while the script goes on.
type listener struct {
	hangUp context.CancelFunc
	done   chan struct{}

	mu    sync.Mutex
	reply rig.Reply
}

func (l *listener) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reply.Body += string(p)
	return len(p), nil
}

func (l *listener) soFar() rig.Reply {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.reply
}

// prompt asks the gateway for an answer. With -as it goes on without waiting.
func prompt(s *Script, args []string) error {
	var as string
	var whole bool
	var headers []string
	args = s.Flags(args, func(f *flag.FlagSet) {
		f.BoolVar(&whole, "whole", false, "")
		f.StringVar(&as, "as", "", "")
		f.Func("H", "", func(h string) error { headers = append(headers, h); return nil })
		f.Func("key", "", func(token string) error { headers = append(headers, "Authorization: Bearer "+token); return nil })
	})
	name, err := dialect.Parse(args[0])
	s.Check(err)
	path, body := mock.Ask(name, !whole, args[1], s.Body(args[2:]))
	if as == "" {
		got, err := s.Server.Try("POST", path, body, headers...)
		s.Check(err)
		return relayed(s, got)
	}
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	l := &listener{hangUp: cancel, done: make(chan struct{})}
	s.Defer(cancel)
	Keep(s, as, l)
	go func() {
		defer close(l.done)
		resp, err := s.Server.Request(ctx, "POST", path, strings.NewReader(body), headers...)
		if err != nil {
			return
		}
		defer resp.Body.Close()
		l.mu.Lock()
		l.reply.Status, l.reply.Header = resp.StatusCode, resp.Header
		l.mu.Unlock()
		_, _ = io.Copy(l, resp.Body) // the script judges what has come
	}()
	return nil
}

// relayed is Show, and sets ID to the reply's generation.
func relayed(s *Script, got rig.Reply) error {
	s.Setenv("ID", got.Header.Get("Draftgate-Generation"))
	return s.Show(got, nil)
}
