package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/cmd/draftgate/node"
)

type serveCmd struct {
	Config     string `help:"Configuration file." placeholder:"FILE"`
	Data       string `help:"Data folder." default:"./draftgate-data"`
	Listen     string `help:"HTTP address." default:"127.0.0.1:8750"`
	NATSListen string `help:"NATS address." default:"127.0.0.1:8751" name:"nats-listen"`
}

func (c *serveCmd) Run(ctx context.Context) error {
	cfg, err := config.Load(c.Config)
	if err != nil {
		return err
	}
	n, err := node.Start(ctx, node.Options{
		Config: cfg, Data: c.Data, Listen: c.Listen, NATSListen: c.NATSListen,
		Token: os.Getenv("DRAFTGATE_TOKEN"), Log: slog.New(slog.NewTextHandler(os.Stderr, nil)),
	})
	if err != nil {
		return err
	}
	fmt.Printf("draftgate is ready\n  HTTP  %s\n  NATS  %s\n", n.URL, n.NATSURL)
	<-ctx.Done()
	return n.Close()
}
