package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestTheIndexHoldsExactlyTheStandingVersions(t *testing.T) {
	s, index := rig.Node(t, ""), folder(t.TempDir())
	key := func(role string) string {
		return s.Must(t, "POST", "/v1/keys", `{"name":"acme-`+role+`","workspace":"acme","roles":["`+role+`"]}`).Get("token").Str
	}
	admin, to := key("admin"), server{s.URL, s.NATSURL, key("consumer")}
	post := func(path, body string) {
		s.Must(t, "POST", "/v1/generations/"+path, body, "Authorization: Bearer "+admin)
	}
	start := func(apply func(record) error) (stop func()) {
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error, 1)
		go func() { done <- run(ctx, to, apply) }()
		return func() { cancel(); rig.Check(t, <-done) }
	}

	stop := start(index.apply)
	for _, id := range []string{"a", "b", "c"} {
		post(id+"/events", rig.Lines(rig.Answer("{}", "first "+id)...))
	}
	post("cut/events", rig.Lines(rig.Open("{}"), rig.Delta(1, "never whole"), `{"seq":2,"type":"end","status":"incomplete"}`))
	post("a/versions", `{"base":1,"text":"second a"}`)
	post("b/retract", `{"version":1}`)
	holds(t, index, map[string]string{"a": "second a", "c": "first c"})
	stop()

	// It dies between applying an edit and acknowledging it. The edit comes again, and
	// must not land on top of its retraction.
	post("c/versions", `{"base":1,"text":"second c"}`)
	post("c/retract", `{"version":2}`)
	post("b/versions", `{"base":1,"text":"second b"}`)
	died := errors.New("died")
	err := run(t.Context(), to, func(r record) error {
		if err := index.apply(r); err != nil || r.Result.Text != "second c" {
			return err
		}
		return died
	})
	if !errors.Is(err, died) {
		t.Fatal(err)
	}
	holds(t, index, map[string]string{"a": "second a", "c": "second c"})

	var seen []string
	stop = start(func(r record) error {
		seen = append(seen, r.Type+" "+r.Generation)
		return index.apply(r)
	})
	holds(t, index, map[string]string{"a": "second a", "b": "second b"})
	post("a/erase", "")
	holds(t, index, map[string]string{"b": "second b"})
	stop()
	if got := strings.Join(seen, ", "); got != "committed c, retracted c, committed b, erased a" {
		t.Errorf("after its restart it got: %s", got)
	}
}

func holds(t *testing.T, index folder, want map[string]string) {
	t.Helper()
	rig.Check(t, rig.Eventually(func() error {
		files, err := os.ReadDir(string(index))
		got := map[string]string{}
		for _, file := range files {
			text, _ := os.ReadFile(filepath.Join(string(index), file.Name())) // it may just have gone
			got[strings.TrimSuffix(file.Name(), ".txt")] = string(text)
		}
		if err == nil && !maps.Equal(got, want) {
			err = fmt.Errorf("the index holds %q, want %q", got, want)
		}
		return err
	}))
}
