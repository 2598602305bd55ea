package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/adapters/datadir"
	"github.com/draftgate/draftgate/cmd/draftgate/node"
)

type serveCmd struct {
	Config     string     `help:"Configuration file." placeholder:"FILE"`
	Data       string     `help:"Data folder." default:"${data}"`
	Listen     string     `help:"HTTP address. Port 0 picks a free one." default:"${listen}"`
	NATSListen string     `help:"NATS address. Port 0 picks a free one." default:"127.0.0.1:8751" name:"nats-listen"`
	TLSCert    string     `help:"Certificate chain in PEM. With it, HTTP and NATS speak only TLS." placeholder:"FILE" name:"tls-cert" and:"tls"`
	TLSKey     string     `help:"Its private key in PEM." placeholder:"FILE" name:"tls-key" and:"tls"`
	LogLevel   slog.Level `help:"The least that is logged: debug, info, warn or error." default:"info"`
	clusterFlags
	demoFlags
}

func (c *serveCmd) Run(ctx context.Context, t *terminal) error {
	cfg, err := config.Load(c.Config)
	if err != nil {
		return err
	}
	log, token := logger(c.LogLevel), strings.TrimSpace(os.Getenv(tokenVariable))
	opts := node.Options{Config: cfg, Data: c.Data, Listen: c.Listen, NATSListen: c.NATSListen, Token: token, Cluster: c.cluster(), Log: log}
	opts.TLSCert, opts.TLSKey = c.TLSCert, c.TLSKey
	// Before the start, or a hang-up during the recovery would end the process.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	stopDemo, err := c.prepareDemo(&opts)
	if err != nil {
		return err
	}
	defer stopDemo()
	n, err := node.Start(ctx, opts)
	if err != nil && ctx.Err() != nil {
		return nil // asked to stop during the recovery
	} else if err != nil {
		return err
	}
	key := filepath.Join(c.Data, datadir.AdminToken)
	if token != "" {
		key = tokenVariable
	}
	t.linef("%s\n  HTTP  %s\n  NATS  %s\n  data  %s\n  key   in %s", t.paint(bold, "draftgate is ready"), n.URL, n.NATSURL, c.Data, key)
	c.announceConsole(t, n)
	for ctx.Err() == nil {
		select {
		case <-hangups:
			_, _ = n.Reload(ctx) // it logs the outcome
		case <-ctx.Done():
		}
	}
	log.Info("shutting down; a second signal stops at once")
	return n.Close()
}

func logger(level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
}
