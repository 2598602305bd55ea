package client_test

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/cmd/draftgate/node"
)

// server is a real node on a free port, in a temporary folder.
type server struct {
	*node.Node
	options node.Options
}

func startServer() (*server, *client.Client) {
	s := &server{options: node.Options{
		Config: must(config.Load("")), Data: must(os.MkdirTemp("", "draftgate-client-")),
		Listen: "127.0.0.1:0", Drain: time.Second, Log: slog.New(slog.DiscardHandler),
	}}
	s.start()
	s.options.Listen = strings.TrimPrefix(s.URL, "http://")
	return s, must(client.New(s.URL, s.Token))
}

// start begins to serve, after Close at the same address as before.
func (s *server) start() { s.Node = must(node.Start(context.Background(), s.options)) }

func (s *server) remove() {
	_ = s.Close()
	_ = os.RemoveAll(s.options.Data)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
