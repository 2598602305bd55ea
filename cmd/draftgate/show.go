package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
)

type showCmd struct {
	remote
	ID   string `arg:"" help:"The generation or the action."`
	Wait bool   `help:"Wait until a generation is decided, or an action is settled or unknown."`
}

func (c *showCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	view, err := api.View(ctx, c.ID)
	if domain.Is(err, domain.CodeNotFound) && action.RegisterOf(c.ID) != "" {
		return c.action(ctx, api, t)
	}
	if err == nil && c.Wait && !view.State.Decided() {
		view, err = api.Wait(ctx, c.ID)
	}
	if err != nil {
		return err
	}
	return t.either(c.JSON, view)
}

func (c *showCmd) action(ctx context.Context, api *client.Client, t *terminal) error {
	a, err := api.Action(ctx, c.ID)
	if err == nil && c.Wait {
		a, err = api.WaitAction(ctx, c.ID)
	}
	if err != nil {
		return err
	}
	if c.JSON {
		return t.json(a)
	}
	t.action(a)
	return nil
}

// either prints a view as JSON or for people.
func (t *terminal) either(asJSON bool, v generation.View) error {
	if asJSON {
		return t.json(v)
	}
	t.view(v)
	return nil
}

func (t *terminal) view(v generation.View) {
	t.linef("%s", t.paint(bold, "Generation "+v.ID))
	t.field("opened", v.CreatedAt.Local().Format(time.RFC3339))
	t.field("policy", v.Policy)
	t.field("session", v.Session)
	t.field("principal", v.Principal)
	t.field("operation", v.Operation)
	t.field("prompt version", v.PromptVersion)
	t.field("parent", v.Parent)
	t.field("provider id", v.ProviderID)
	for _, key := range slices.Sorted(maps.Keys(v.Metadata)) {
		t.field("metadata", key+"="+v.Metadata[key])
	}
	if v.Result != nil {
		t.field("version", fmt.Sprintf("%d (%s)", v.Result.Version, v.Result.Source))
		t.field("digest", v.Result.Digest)
		t.block("Reasoning", v.Result.Reasoning)
		t.block("Result", v.Result.Text)
	} else if v.Draft != nil {
		t.block("Reasoning", v.Draft.Reasoning)
		t.block("Draft, not to be relied on", v.Draft.Text)
	}
	t.verdict(v)
}
