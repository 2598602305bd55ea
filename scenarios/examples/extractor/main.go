// Command extractor has a model turn invoices into JSON, and publishes its output to
// draftgate with a stock NATS client. Only what is whole and fits the schema is
// committed, so the indexer behind it checks nothing.
//
//	EXTRACTOR_TOKEN=… OPENAI_API_KEY=… go run ./scenarios/examples/extractor -model MODEL FILE...
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/openai/openai-go/v3"
)

var schema = json.RawMessage(`{
	"type": "object", "required": ["invoice", "supplier", "cents"], "additionalProperties": false,
	"properties": {"invoice": {"type": "string"}, "supplier": {"type": "string"}, "cents": {"type": "integer"}}
}`)

func main() {
	url := flag.String("nats", "nats://127.0.0.1:8751", "draftgate's NATS address")
	workspace := flag.String("workspace", "default", "the key's workspace")
	model := flag.String("model", "", "the model to ask")
	flag.Parse()
	// The client need not buffer while it reconnects: a generation keeps its own events.
	nc, err := nats.Connect(*url, nats.Token(os.Getenv("EXTRACTOR_TOKEN")), nats.MaxReconnects(-1), nats.ReconnectWait(250*time.Millisecond), nats.ReconnectBufSize(-1))
	if err != nil {
		log.Fatal(err)
	}
	for _, file := range flag.Args() {
		// Each attempt has an id of its own, since a model does not say the same twice.
		g := &generation{nc: nc, workspace: *workspace, id: "invoice-" + rand.Text()}
		v, err := extract(g, *model, file)
		if err != nil {
			log.Fatalf("%s: %v", file, err)
		}
		fmt.Printf("%s: %s\n", filepath.Base(file), v)
	}
}

func extract(g *generation, model, file string) (view, error) {
	document, err := os.ReadFile(file)
	if err != nil {
		return view{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	g.send(event{"type": "open", "policy": "invoices", "schema": schema, "operation": filepath.Base(file)})

	provider := openai.NewClient()
	stream := provider.Chat.Completions.NewStreaming(ctx, openai.ChatCompletionNewParams{
		Model:    model,
		Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage("Extract the invoice."), openai.UserMessage(string(document))},
		ResponseFormat: openai.ChatCompletionNewParamsResponseFormatUnion{OfJSONSchema: &openai.ResponseFormatJSONSchemaParam{
			JSONSchema: openai.ResponseFormatJSONSchemaJSONSchemaParam{Name: "invoice", Schema: schema},
		}},
	})
	defer stream.Close()
	// A stream can end without an error and yet be cut. Only the provider's word counts.
	end := event{"type": "end", "status": "incomplete", "reason": "interrupted"}
	for stream.Next() {
		for _, choice := range stream.Current().Choices {
			if choice.Delta.Content != "" {
				g.send(event{"type": "delta", "text": choice.Delta.Content})
			}
			if choice.FinishReason == "stop" {
				end = event{"type": "end", "status": "completed"}
			} else if choice.FinishReason != "" {
				end["reason"] = choice.FinishReason
			}
		}
	}
	if err := stream.Err(); err != nil {
		log.Printf("%s: %v", file, err)
	}
	g.send(end)
	return g.decision(ctx)
}
