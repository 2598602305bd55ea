package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/cmd/draftgate/input"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
)

// lastWords bounds each request that must still be made after Ctrl-C or an error.
const lastWords = 15 * time.Second

// feed runs one generation from src and prints its draft. If ctx ends or src fails,
// it cancels the generation. The view may be decided even beside an error.
func feed(ctx context.Context, api *client.Client, t *terminal, id string, src input.Source) (generation.View, error) {
	// The connections outlive ctx: broken before the cancel, they would end the
	// generation as interrupted.
	work, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastWords, stop) })()

	opened, err := api.Open(work, id, src.Open())
	if err != nil {
		return generation.View{}, err
	}
	// Its verdict would be taken for one on this input.
	if id = opened.ID; opened.State.Decided() {
		return generation.View{}, fmt.Errorf("generation %s is %s already; an id is never used twice", id, opened.State)
	}
	t.linef("%s %s", t.paint(bold, "Generation "+id), t.paint(dim, fmt.Sprintf("(%s, policy %s)", src, opened.Policy)))

	printed := make(chan struct{})
	watched := background(func() error { defer close(printed); return printDraft(work, api, t, id) })
	defer func() { stop(); <-printed }()
	select {
	case <-ctx.Done():
	case err = <-watched:
	case err = <-background(func() error { return src.Send(work, api, id) }):
	}
	if domain.Is(err, domain.CodeConflict) && !opened.Created {
		return generation.View{}, err // someone else feeds it
	}
	defer time.AfterFunc(lastWords, stop).Stop()
	view, failure := conclude(work, api, id, cmp.Or(err, ctx.Err()))
	if failure != nil {
		return view, cmp.Or(err, failure)
	}
	<-printed
	if view.State.HasResult() {
		return view, nil
	}
	return view, err
}

// conclude returns the decided view. If the feed stopped for a cause, it first ends
// the generation, which would otherwise stay open until a timeout.
func conclude(ctx context.Context, api *client.Client, id string, cause error) (generation.View, error) {
	if short, ok := errors.AsType[*input.Unfinished](cause); ok {
		return api.PostEvents(ctx, id, bytes.NewReader(short.EndLine()))
	} else if cause != nil {
		return api.Cancel(ctx, id)
	}
	return api.Wait(ctx, id)
}

// printDraft returns nil once the generation is decided.
func printDraft(ctx context.Context, api *client.Client, t *terminal, id string) error {
	q := quote{t: t}
	defer q.end()
	for u, err := range api.Watch(ctx, id) {
		if err != nil || u.Decided() {
			return err
		}
		q.draft(u.Draft)
	}
	return nil
}
