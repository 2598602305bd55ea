package client_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/scenarios/samples"
)

// A producer writes an answer, a viewer follows its draft, and a backend reads the
// result. Here must and check panic at an error.
func Example() {
	server, c := startServer()
	defer server.remove()
	ctx := context.Background()

	p := must(c.Produce(ctx, "greeting", event.Open{Session: "s1"}))
	check(p.Text("Hello, "))
	check(p.Text("world."))
	view := must(p.End(event.End{Status: event.Completed}))
	fmt.Println("producer:", view.State)

	for u, err := range c.Watch(ctx, "greeting") {
		if check(err); u.Decided() {
			fmt.Println("viewer:", u.Draft.Text(event.Text))
		}
	}

	for batch, err := range c.Consume(ctx, "") {
		check(err)
		fmt.Println("backend:", batch.Records[0].Session, batch.Records[0].Result.Text)
		break // a real one stores batch.Next and goes on
	}
	// Output:
	// producer: committed
	// viewer: Hello, world.
	// backend: s1 Hello, world.
}

// A stream that was cut short is no error. It is a view without a result.
func ExampleClient_PostStream() {
	server, c := startServer()
	defer server.remove()
	ctx := context.Background()

	opened := must(c.Open(ctx, "", event.Open{}))
	view := must(c.PostStream(ctx, opened.ID, dialect.OpenAIChat, strings.NewReader(samples.Cut)))
	fmt.Println(view.State, view.Reason, view.Result)
	// Output: incomplete no_terminal <nil>
}

func ExampleClient_List() {
	server, c := startServer()
	defer server.remove()
	ctx := context.Background()
	for _, id := range []string{"first", "second", "third"} {
		must(c.Open(ctx, id, event.Open{Session: "a&b"}))
	}
	must(c.Open(ctx, "other", event.Open{Session: "a"}))

	for view, err := range c.List(ctx, client.Filter{Session: "a&b", PageSize: 2}) {
		check(err)
		fmt.Println(view.ID, view.State)
	}
	// Output:
	// third received
	// second received
	// first received
}

func Example_errors() {
	server, c := startServer()
	defer server.remove()

	_, err := c.View(context.Background(), "absent")
	if domain.Is(err, domain.CodeNotFound) {
		fmt.Println(err)
	}
	// Output: there is no generation absent
}
