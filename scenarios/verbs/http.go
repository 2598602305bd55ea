package verbs

import (
	"context"
	"flag"
	"fmt"
	"net/http/httptrace"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func init() {
	for _, method := range []string{"GET", "POST", "PUT", "DELETE", "OPTIONS"} {
		Register(method+" [-H HEADER] [-key TOKEN] PATH [LINE...]", func(s *Script, args []string) error {
			headers, args := s.Headers(args)
			return s.Show(s.Server.Try(method, args[0], s.Body(args[1:]), headers...))
		})
	}
	Register("open ID [FIELDS]", func(s *Script, args []string) error {
		fields := strings.TrimSpace(s.Body(args[1:]))
		body := `{"id":` + rig.Quote(args[0]) + "}"
		if fields != "" {
			body = strings.TrimSuffix(body, "}") + "," + fields[1:]
		}
		return s.Show(s.Server.Try("POST", "/v1/generations", body))
	})
	Register("send ID EVENT...", func(s *Script, args []string) error {
		return send(s, args[0], s.Body(args[1:]))
	})
	Register("answer ID FIELDS TEXT [TEXT...]", func(s *Script, args []string) error {
		return send(s, args[0], rig.Lines(rig.Answer(args[1], args[2:]...)...))
	})
	Register("call ID FIELDS TOOL ARGUMENTS [TOOL ARGUMENTS...]", call)
	Register("stream ID DIALECT LINE...", func(s *Script, args []string) error {
		return s.Show(s.Server.Try("POST", "/v1/generations/"+args[0]+"/stream?dialect="+args[1], s.Body(args[2:])))
	})
	Register("show ID", func(s *Script, args []string) error {
		return s.Show(s.Server.Try("GET", "/v1/generations/"+args[0], ""))
	})
	Register("await ID", func(s *Script, args []string) error { return s.Show(s.Server.Await(args[0])) })
	Register("poll PATH CONDITION...", poll)
	Register("status CODE", func(s *Script, args []string) error {
		if strconv.Itoa(s.Reply.Status) != args[0] {
			return fmt.Errorf("the reply was %v", s.Reply)
		}
		return nil
	})
	Register("header NAME REGEXP", func(s *Script, args []string) error {
		if value := s.Reply.Header.Get(args[0]); !regexp.MustCompile(args[1]).MatchString(value) {
			return fmt.Errorf("%s is %q", args[0], value)
		}
		return nil
	})
	Register("ask NAME PATH", ask)
	Register("answered NAME", func(s *Script, args []string) error { return s.Show(Need[pending](s, args[0])()) })
}

// Headers reads the flags -H and -key, which replaces the admin key. An empty key
// sends none.
func (s *Script) Headers(args []string) (headers, rest []string) {
	rest = s.Flags(args, func(f *flag.FlagSet) {
		f.Func("H", "", func(h string) error { headers = append(headers, h); return nil })
		f.Func("key", "", func(token string) error {
			if token != "" {
				token = "Bearer " + token
			}
			headers = append(headers, "Authorization: "+token)
			return nil
		})
	})
	return headers, rest
}

// Show makes a reply the latest, and returns an error unless it is a success. No
// reply at all fails the script, so "!" always means a refusal.
func (s *Script) Show(reply rig.Reply, err error) error {
	s.Check(err)
	s.Reply = reply
	s.Print(reply.Body)
	if !reply.OK() {
		return fmt.Errorf("the status is %d", reply.Status)
	}
	return nil
}

// call sends a whole generation that has only tool calls.
func call(s *Script, args []string) error {
	events := []string{rig.Open(args[1])}
	for pair := range slices.Chunk(args[2:], 2) {
		events = append(events, fmt.Sprintf(`{"seq":%d,"type":"delta","item":"c%[1]d","kind":"tool_call","call_id":"call_%[1]d","name":%s,"text":%s}`,
			len(events), rig.Quote(pair[0]), rig.Quote(pair[1])))
	}
	return send(s, args[0], rig.Lines(append(events, fmt.Sprintf(`{"seq":%d,"type":"end","status":"completed"}`, len(events)))...))
}

func send(s *Script, id, events string) error {
	return s.Show(s.Server.Try("POST", "/v1/generations/"+id+"/events", events))
}

// poll repeats a GET until the conditions hold.
func poll(s *Script, args []string) error {
	var reply rig.Reply
	err := rig.Eventually(func() (err error) {
		if reply, err = s.Server.Call("GET", args[0], ""); err != nil {
			return err
		}
		return Holds(reply.Body, args[1:])
	})
	return s.Show(reply, err)
}

// pending waits for the reply to a request in the background.
type pending func() (rig.Reply, error)

// ask begins a GET that may be held, and goes on once it is sent.
func ask(s *Script, args []string) error {
	sent, done := make(chan struct{}, 2), make(chan struct{})
	ctx, cancel := context.WithTimeout(onSent(func() { sent <- struct{}{} }), rig.Patience)
	var reply rig.Reply
	var err error
	go func() {
		defer close(done)
		reply, err = s.Server.Do(ctx, "GET", args[1], nil)
	}()
	s.Defer(cancel)
	Keep(s, args[0], pending(func() (rig.Reply, error) { <-done; return reply, err }))
	select {
	case <-sent:
	case <-done:
	}
	return nil
}

func onSent(f func()) context.Context {
	return httptrace.WithClientTrace(context.Background(), &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { f() }})
}
