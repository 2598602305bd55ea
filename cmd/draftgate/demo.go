package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/cmd/draftgate/input"
	"github.com/draftgate/draftgate/cmd/draftgate/node"
	"github.com/draftgate/draftgate/scenarios/samples"
)

type demoCmd struct {
	Pace time.Duration `help:"The pause after each event of a sample." default:"60ms"`
}

func (c *demoCmd) Run(ctx context.Context, t *terminal) (err error) {
	data, err := os.MkdirTemp("", "draftgate-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(data)) }()
	cfg, err := config.Load("")
	if err != nil {
		return err
	}
	n, err := node.Start(ctx, node.Options{
		Config: cfg, Data: data, Listen: "127.0.0.1:0", NATSListen: "127.0.0.1:0", Log: logger(slog.LevelError),
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	api, err := client.New(n.URL, n.Token)
	if err != nil {
		return err
	}
	defer api.HTTP.CloseIdleConnections()
	return c.play(ctx, api, t)
}

func (c *demoCmd) play(ctx context.Context, api *client.Client, t *terminal) error {
	t.linef("A support bot answers two customers. Each sees a draft as it is written.\n" +
		"The payment system acts only on what draftgate commits.")

	t.linef("\n%s\n", t.paint(bold, "1. The provider's stream arrives whole."))
	if err := c.ingest(ctx, api, t, "whole", samples.Whole); err != nil {
		return err
	}

	t.linef("\n%s\n", t.paint(bold, `2. The stream is cut inside the tool call, at {"order":"A-1042","euros":12`))
	if err := c.ingest(ctx, api, t, "cut", samples.Cut); err != nil {
		return err
	}
	t.linef("\nThe draft looked finished. Closing the brace would have refunded 12 euros, not 1250.")

	t.linef("\n%s\n", t.paint(bold, "3. What the payment system reads from the committed feed:"))
	soon, cancel := context.WithTimeout(ctx, lastWords)
	defer cancel()
	for batch, err := range api.Consume(soon, "") {
		if err != nil {
			return err
		}
		for _, record := range batch.Records {
			for _, call := range record.Result.ToolCalls {
				t.linef("  %s %s, from generation %s", call.Name, string(call.Arguments), record.Generation)
			}
		}
		break
	}
	t.linef("\nThat was a real server, in a temporary folder. To try a stream of your own:\n\n" +
		"  draftgate serve\n  draftgate ingest answer.sse")
	return nil
}

// ingest feeds a sample as the command of that name would, at the pace of a model.
func (c *demoCmd) ingest(ctx context.Context, api *client.Client, t *terminal, id, sample string) error {
	body, provider := io.Pipe()
	defer body.Close()
	go func() {
		defer provider.Close()
		for piece := range strings.SplitAfterSeq(sample, "\n\n") {
			if _, err := io.WriteString(provider, piece); err != nil {
				return
			}
			time.Sleep(c.Pace)
		}
	}()
	src, err := input.Input{Body: body, Live: true}.Source("", openFlags{Tool: []string{samples.Tool}}.over)
	if err != nil {
		return err
	}
	view, err := feed(ctx, api, t, id, src)
	if err != nil {
		return err
	}
	t.verdict(view)
	return ctx.Err()
}
