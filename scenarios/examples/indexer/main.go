// Command indexer keeps a folder with one file for each standing version, as a search
// index would keep a document. It needs nothing but a stock NATS client, and a key
// with the role consumer.
//
//	INDEXER_TOKEN=… go run ./scenarios/examples/indexer -dir index
//
// Two things make it right. It has one record in flight, so none can overtake
// another. And applying a record twice does no harm, so it acknowledges only
// afterwards, and may die at any point.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func main() {
	var to server
	flag.StringVar(&to.url, "url", "http://127.0.0.1:8750", "draftgate's HTTP address")
	flag.StringVar(&to.nats, "nats", "nats://127.0.0.1:8751", "draftgate's NATS address")
	dir := flag.String("dir", "index", "the folder to keep")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	to.token = os.Getenv("INDEXER_TOKEN")
	err := run(ctx, to, folder(*dir).apply)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// record has the fields of a committed, retracted or erased record that matter here.
type record struct {
	Type       string `json:"type"`
	Generation string `json:"generation"`
	Result     struct {
		Text string `json:"text"`
	} `json:"result"`
}

type server struct{ url, nats, token string }

// identity says whose records a key may read, and where it gets its replies.
type identity struct {
	Workspace string `json:"workspace"`
	Inbox     string `json:"inbox"`
}

func (s server) identify(ctx context.Context) (me identity, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+"/v1/me", nil)
	if err != nil {
		return me, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return me, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return me, fmt.Errorf("asking whose the key is: %s", response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&me)
	return me, err
}

// run hands each record to apply, until ctx ends or apply fails.
func run(ctx context.Context, s server, apply func(record) error) error {
	me, err := s.identify(ctx)
	if err != nil {
		return err
	}
	nc, err := nats.Connect(s.nats, nats.Token(s.token), nats.CustomInboxPrefix(cmp.Or(me.Inbox, "_INBOX")), nats.MaxReconnects(-1))
	if err != nil {
		return err
	}
	defer nc.Close()
	js, err := jetstream.New(nc)
	if err != nil {
		return err
	}
	// The server remembers a durable consumer's place.
	consumer, err := js.CreateOrUpdateConsumer(ctx, "DRAFTGATE_LEDGER", jetstream.ConsumerConfig{
		Durable: "indexer", FilterSubject: "draftgate.committed." + me.Workspace + ".*",
		AckPolicy: jetstream.AckExplicitPolicy, MaxAckPending: 1, AckWait: 2 * time.Second,
	})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages()
	if err != nil {
		return err
	}
	defer messages.Stop()
	for {
		m, err := messages.Next(jetstream.NextContext(ctx))
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		var r record
		if err := json.Unmarshal(m.Data(), &r); err != nil {
			return err
		}
		if err := apply(r); err != nil {
			return fmt.Errorf("generation %s: %w", r.Generation, err)
		}
		_ = m.Ack() // if it is lost, the record comes again
	}
}

// folder is the index. A generation's id is always fit to name a file.
type folder string

func (f folder) apply(r record) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return err
	}
	defer root.Close()
	name := r.Generation + ".txt"
	switch r.Type {
	case "committed": // a new version replaces the one before it
		if err := root.WriteFile("next", []byte(r.Result.Text), 0o600); err != nil {
			return err
		}
		return root.Rename("next", name)
	case "retracted", "erased":
		if err := root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
