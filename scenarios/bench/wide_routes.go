package main

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// route is a way in. prepare returns what sends the job, and gives its generation's
// id once that is decided.
type route struct {
	name    string
	prepare func(w *wide, j job, policy string) func() (id string, err error)
}

func routes() []route {
	all := []route{{"events", byEvents}, {"nats", byNATS}}
	for _, name := range []dialect.Name{dialect.OpenAIChat, dialect.OpenAIResponses, dialect.Anthropic, dialect.Gemini} {
		all = append(all,
			route{"stream/" + string(name), byStream(name, true)}, route{"stream/" + string(name) + "/whole", byStream(name, false)},
			route{"gateway/" + string(name), byGateway(name, true)}, route{"gateway/" + string(name) + "/whole", byGateway(name, false)})
	}
	return all
}

// send makes the trial of a job, which checks the committed result.
func (w *wide) send(j job, r route) (trial, error) {
	if j.Tool == "" && j.Text == nil {
		j.Text = []string{"Done."}
	}
	policy := "default"
	if j.policy != "" {
		digest := fnv.New32()
		digest.Write([]byte(j.policy))
		policy = fmt.Sprint("p", digest.Sum32())
		if err := w.savePolicy(policy, j.policy); err != nil {
			return trial{}, err
		}
	}
	send, g := r.prepare(w, j, policy), generation{text: cmp.Or(j.masked, strings.Join(j.Text, ""))}
	return trial{
		act: func() (err error) {
			g.id, err = send()
			return err
		},
		check: func() error {
			view, err := w.server.Call("GET", g.path(), "")
			if err != nil {
				return err
			}
			calls := view.Get("result.tool_calls.#.arguments").Array()
			if len(calls) != len(j.CallIDs()) || len(calls) > 0 && calls[len(calls)-1].Raw != j.Arguments {
				return fmt.Errorf("the calls are wrong: %v", view)
			}
			return g.check("the result", view.Get("state").Str+view.Get("detail").Str, view.Get("result.text").Str)
		},
	}, nil
}

// fields are those of the job's open, without their braces.
func (j job) fields(policy string) string {
	if j.Tool == "" {
		return fmt.Sprintf(`"policy":%q`, policy)
	}
	return fmt.Sprintf(`"policy":%q,"tools":{%q:%s}`, policy, j.Tool, recordsSchema)
}

func (j job) events(policy string) []string {
	events := []string{rig.Open("{" + j.fields(policy) + "}")}
	add := func(format string, args ...any) {
		events = append(events, fmt.Sprintf(`{"seq":%d,`, len(events))+fmt.Sprintf(format, args...)+"}")
	}
	for item, deltas := range j.Blocks() {
		for i, text := range deltas {
			add(`"type":"delta","item":"%d","text":%s,"last":%t`, item, rig.Quote(text), i == len(deltas)-1)
		}
	}
	for _, id := range j.CallIDs() {
		add(`"type":"delta","item":%q,"kind":"tool_call","call_id":%[1]q,"name":%q`, id, j.Tool)
		for _, piece := range j.ArgumentDeltas() {
			add(`"type":"delta","item":%q,"kind":"tool_call","text":%s`, id, piece)
		}
	}
	if add(`"type":"end","status":"completed"`); j.reorder != nil {
		j.reorder(events[1:])
	}
	return events
}

func byEvents(w *wide, j job, policy string) func() (string, error) {
	id, body := w.fresh(), rig.Lines(j.events(policy)...)
	return func() (string, error) {
		_, err := w.server.Call("POST", "/v1/generations/"+id+"/events", body)
		return id, err
	}
}

// byNATS sends a message for each event.
func byNATS(w *wide, j job, policy string) func() (string, error) {
	g := &generation{id: w.fresh(), events: append([]string{""}, j.events(policy)...)}
	return func() (string, error) {
		send, err := overNATS(w.bench, w.nats, g)
		for i := 1; err == nil && i < len(g.events); i++ {
			err = send(i)
		}
		if err == nil {
			_, err = w.server.Await(g.id)
		}
		return g.id, err
	}
}

func byStream(name dialect.Name, streamed bool) func(*wide, job, string) func() (string, error) {
	return func(w *wide, j job, policy string) func() (string, error) {
		id, body := w.fresh(), j.In(name, streamed)
		return func() (string, error) {
			_, err := w.server.Call("POST", "/v1/generations", fmt.Sprintf(`{"id":%q,%s}`, id, j.fields(policy)))
			if err == nil {
				_, err = w.server.Call("POST", "/v1/generations/"+id+"/stream?dialect="+string(name), body)
			}
			return id, err
		}
	}
}

func byGateway(name dialect.Name, streamed bool) func(*wide, job, string) func() (string, error) {
	return func(w *wide, j job, policy string) func() (string, error) {
		path, body := j.ask(name, streamed)
		w.provider.Add(mock.Response{Body: j.In(name, streamed)})
		return func() (string, error) {
			reply, err := w.server.Call("POST", path, body, "Draftgate-Policy: "+policy)
			return reply.Header.Get("Draftgate-Generation"), err
		}
	}
}
