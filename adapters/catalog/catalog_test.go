package catalog_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/adapters/catalog"
	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/adapters/jetstream"
	rules "github.com/draftgate/draftgate/domain/catalog"
	"github.com/draftgate/draftgate/domain/ledger"
)

var root = catalog.Author{Key: access.Own}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func newLedger(t *testing.T) catalog.Ledger {
	server := must(jetstream.StartServer(jetstream.ServerConfig{Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler)}))(t)
	t.Cleanup(server.Close)
	nc := must(server.Dial())(t)
	t.Cleanup(nc.Close)
	streams := must(jetstream.Setup(t.Context(), nc, must(config.Load(""))(t).Limits, 0))(t)
	return streams.Ledger
}

func newNode(t *testing.T, l catalog.Ledger) (*catalog.Catalog, *access.Keys) {
	keys := access.New("admin-key", "secret")
	return must(catalog.Open(t.Context(), l, keys, must(config.Load(""))(t)))(t), keys
}

func viewer(name string) access.Key {
	return access.Key{Name: name, Roles: []access.Role{access.Viewer}}
}

func TestRefreshTakesInAnotherNodesChanges(t *testing.T) {
	ctx, l := t.Context(), newLedger(t)
	here, keys := newNode(t, l)
	there, _ := newNode(t, l)
	caller := must(keys.Identify(must(here.CreateKey(ctx, root, viewer("web")))(t).Token, time.Now()))(t)
	must(there.RevokeKey(ctx, root, rules.Ref{Name: "web"}))(t)
	saved := must(there.SavePolicy(ctx, root, "p", "show_reasoning: true", ""))(t)
	if err := here.Refresh(ctx); err != nil || caller.Standing().Err() == nil {
		t.Errorf("the key still stands: %v", err)
	}
	if p := must(here.In("default", "p"))(t); p.Version != saved.Version {
		t.Errorf("the policy is at %s", p.Version)
	}
}

func TestOfTwoNodesOneGetsAName(t *testing.T) {
	l := newLedger(t)
	a, _ := newNode(t, l)
	b, _ := newNode(t, l)
	for i := range 20 {
		var errs [2]error
		var racing sync.WaitGroup
		for n, c := range []*catalog.Catalog{a, b} {
			racing.Go(func() { _, errs[n] = c.CreateKey(t.Context(), root, viewer(fmt.Sprint("k", i))) })
		}
		if racing.Wait(); (errs[0] == nil) == (errs[1] == nil) {
			t.Fatalf("got %v", errs)
		}
	}
}

type altered struct{ catalog.Ledger }

func (l altered) Since(ctx context.Context, h ledger.Header, after uint64) ([]ledger.Entry, error) {
	entries, err := l.Ledger.Since(ctx, h, after)
	for i := range entries {
		entries[i].Data = bytes.Replace(entries[i].Data, []byte("viewer"), []byte("admin"), 1)
	}
	return entries, err
}

func TestAChangedRecordGivesNoRights(t *testing.T) {
	l := newLedger(t)
	c, keys := newNode(t, l)
	must(c.CreateKey(t.Context(), root, viewer("web")))(t)
	if _, err := catalog.Open(t.Context(), altered{l}, keys, must(config.Load(""))(t)); err == nil || !strings.Contains(err.Error(), "was changed") {
		t.Errorf("got %v", err)
	}
}

func TestAChangedRecordIsNeverPassedOver(t *testing.T) {
	l := newLedger(t)
	here, _ := newNode(t, altered{l})
	there, _ := newNode(t, l)
	must(there.CreateKey(t.Context(), root, viewer("web")))(t)
	for range 2 {
		if err := here.Refresh(t.Context()); err == nil || !strings.Contains(err.Error(), "was changed") {
			t.Errorf("got %v", err)
		}
	}
}

type counted struct {
	catalog.Ledger
	read int
}

func (l *counted) Since(ctx context.Context, h ledger.Header, after uint64) ([]ledger.Entry, error) {
	entries, err := l.Ledger.Since(ctx, h, after)
	l.read += len(entries)
	return entries, err
}

func TestEachRecordIsReadOnce(t *testing.T) {
	l := &counted{Ledger: newLedger(t)}
	c, _ := newNode(t, l)
	for i := range 5 {
		must(c.CreateKey(t.Context(), root, viewer(fmt.Sprint("k", i))))(t)
	}
	if l.read != 5 {
		t.Errorf("5 writes read %d records", l.read)
	}
}
