package main

import (
	"cmp"
	"context"
	"io"
	"maps"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/cmd/draftgate/input"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/event"
)

type ingestCmd struct {
	remote
	File    string `arg:"" help:"A provider's raw response, or events, one a line. - is standard input."`
	Dialect string `help:"openai-chat, openai-responses, anthropic or gemini. Needed only if the input does not tell." placeholder:"D"`
	ID      string `help:"The generation's id. The default is a new UUID."`
	openFlags
}

// openFlags are the fields of an open event that can be given as flags.
type openFlags struct {
	Policy        string            `help:"The policy to apply." placeholder:"NAME"`
	Tool          []string          `help:"Declare a tool that the answer may call. May be repeated." placeholder:"NAME"`
	Session       string            `help:"The conversation that the answer belongs to."`
	Principal     string            `help:"The user that it is for."`
	Operation     string            `help:"The intent that it serves, such as invoice-17."`
	PromptVersion string            `help:"The version of the prompt."`
	Parent        string            `help:"The generation that this one retries." placeholder:"ID"`
	Metadata      map[string]string `help:"A label of your own. May be repeated." placeholder:"KEY=VALUE" mapsep:"none"`
}

// over returns o with the flags laid over it. A tool that o declares keeps its schema.
func (f openFlags) over(o event.Open) event.Open {
	o.Policy, o.Session, o.Principal = cmp.Or(f.Policy, o.Policy), cmp.Or(f.Session, o.Session), cmp.Or(f.Principal, o.Principal)
	o.Operation, o.PromptVersion, o.Parent = cmp.Or(f.Operation, o.Operation), cmp.Or(f.PromptVersion, o.PromptVersion), cmp.Or(f.Parent, o.Parent)
	tools, metadata := map[string]jsontext.Value{}, map[string]string{}
	for _, name := range f.Tool {
		tools[name] = jsontext.Value("{}")
	}
	maps.Copy(tools, o.Tools)
	maps.Copy(metadata, o.Metadata)
	maps.Copy(metadata, f.Metadata)
	o.Tools, o.Metadata = tools, metadata
	return o
}

func (c *ingestCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	src, err := interruptible(ctx, c.source)
	if err != nil {
		return err
	}
	shown := t
	if c.JSON {
		shown = &terminal{w: io.Discard}
	}
	view, err := feed(ctx, api, shown, c.ID, src)
	if !view.State.Decided() {
		return err
	}
	shown.verdict(view)
	if view.Reason == domain.UndeclaredTool {
		shown.linef("If the model may call that tool, declare it with --tool NAME, or under tools in the policy.")
	}
	for _, a := range view.Actions {
		if action.State(a.State) == action.AwaitingApproval {
			shown.linef("Nothing is sent until a person runs: draftgate approve %s", a.ID)
		}
	}
	if c.JSON {
		err = cmp.Or(err, t.json(view))
	}
	if !view.State.HasResult() {
		return cmp.Or(err, errReported)
	}
	return err
}

func (c *ingestCmd) source() (input.Source, error) {
	in, err := input.Open(c.File)
	if err != nil {
		return nil, err
	}
	return in.Source(c.Dialect, c.over)
}
