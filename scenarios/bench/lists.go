package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func init() {
	register("lists", "each list and page call with 100,000 generations stored: the slowest of 5 tries", lists)
}

// The actions wait for an approval that never comes, so nothing calls this URL.
const listsConfig = `policies:
  default:
    guardrails: [{name: rivals, type: keyword, keywords: [acme], action: flag}]
    tools: {transfer: {run: {url: "http://127.0.0.1:1/never", secret_env: BANK_SECRET}}}`

// stored returns the events of generation i. Of each 100, one orders an action, four are
// incomplete and ten have a match. A session has ten generations, and the first a hundredth of all.
func stored(i, count int) []string {
	session := i / 10
	if i < count/100 {
		session = 0
	}
	fields := fmt.Sprintf(`{"session":"s%d","principal":"u%d","operation":"op%d"}`, session, i%7, i)
	events := rig.Answer(fields, strings.Repeat("Your order has shipped. ", 10))
	switch {
	case i%100 == 99 && session > 0:
		events[1] = fmt.Sprintf(`{"seq":1,"type":"delta","kind":"tool_call","call_id":"call_%d","name":"transfer","text":"{}"}`, i)
		events[2] = `{"seq":2,"type":"end","status":"completed"}`
	case i%25 == 1:
		events[2] = `{"seq":2,"type":"end","status":"incomplete","reason":"length"}`
	case i%10 == 2:
		events = rig.Answer(fields, "Ask acme.")
	}
	return events
}

func lists(b *bench) (err error) {
	if b.server, err = rig.New(b.dir, listsConfig); err != nil {
		return err
	}
	b.server.Binary, b.server.Env = b.binary, []string{"BANK_SECRET=whsec_bm90IGEgc2VjcmV0LCBvbmx5IGEgdGVzdA=="}
	if err := b.server.Start(); err != nil {
		return err
	}
	count := max(b.scaled(100_000), 100)
	err = each(count, func(i int) error {
		_, err := b.server.Call("POST", fmt.Sprintf("/v1/generations/g%d/events", i), rig.Lines(stored(i, count)...))
		return err
	})
	// This also waits for the projection, which is not what is timed.
	page, listErr := b.server.Call("GET", "/v1/generations?limit=50", "")
	if err = errors.Join(err, listErr); err != nil {
		return err
	}
	// Each reply must have something at its gjson path, or nothing if that begins with "!".
	last := count/100*100 - 1
	calls := [][3]string{
		{"generations", "/v1/generations", "generations.99"},
		{"next-page", "/v1/generations?after=" + page.Get("next").Str, "generations.49"},
		{"page-of-1000", "/v1/generations?limit=1000", "generations.99"},
		{"state", "/v1/generations?state=incomplete", "generations.3"},
		{"state-absent", "/v1/generations?state=buffered", "!generations.0"},
		{"session", "/v1/generations?session=s0", "generations.9"},
		{"principal", "/v1/generations?principal=u3", "generations.9"},
		{"principal+state-absent", "/v1/generations?principal=u3&state=expired", "!generations.0"},
		{"operation", "/v1/generations?operation=op5", "generations.0"},
		{"until", "/v1/generations?until=" + page.Get("generations.49.created_at").Str, "generations.0"},
		{"generation", "/v1/generations/g0", "result"},
		{"history", "/v1/generations/g0/history", "transitions.4"},
		{"long-session-draft", "/v1/sessions/s0/draft", "!type"},
		{"actions", "/v1/actions", "actions.0"},
		{"inbox", "/v1/actions?state=awaiting_approval", "actions.0"},
		{"call_id", fmt.Sprint("/v1/actions?call_id=call_", last), "actions.0"},
		{"matches", "/v1/matches", "matches.9"},
		{"matches-by-rule", "/v1/matches?rule=rivals&action=flag", "matches.9"},
		{"matches-absent", "/v1/matches?rule=rivals&action=block", "!matches.0"},
		{"feed", "/v1/committed", "records.90"},
		{"overview", "/v1/overview?window=24h", "@keys.0"},
	}
	times := make([]float64, len(calls))
	for i, call := range calls {
		if times[i], err = slowest(b.server, call[1], call[2]); err != nil {
			return err
		}
	}
	b.report(slices.Max(times), "ms at worst:")
	for i, call := range calls {
		b.figures = append(b.figures, fmt.Sprintf(" %s=%.1f", call[0], times[i]))
	}
	return nil
}

// slowest returns milliseconds.
func slowest(s *rig.Server, path, has string) (ms float64, err error) {
	has, lacks := strings.CutPrefix(has, "!")
	for range 5 {
		began := time.Now()
		reply, err := s.Call("GET", path, "")
		ms = max(ms, time.Since(began).Seconds()*1000)
		if err != nil {
			return 0, err
		} else if reply.Get(has).Exists() == lacks {
			return 0, fmt.Errorf("GET %s is wrong at %s: %v", path, has, reply)
		}
	}
	return ms, nil
}
