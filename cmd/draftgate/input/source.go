package input

import (
	"context"
	"fmt"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/domain/event"
)

// Source is an input that is ready to be sent.
type Source interface {
	fmt.Stringer
	// Open is what the generation is opened with.
	Open() event.Open
	// Send returns nil once the generation is decided, or else an *Unfinished if
	// the input has run out.
	Send(ctx context.Context, api *client.Client, id string) error
}

// Overlay completes the fields of an open event.
type Overlay func(event.Open) event.Open

// Source reads as much of the input as it takes to open a generation for it. Without
// the name of a dialect, the input has to tell what it holds.
func (in Input) Source(named string, over Overlay) (_ Source, err error) {
	if named != "" {
		in.dialect, err = dialect.Parse(named)
	} else {
		err = in.recognise()
	}
	switch {
	case err != nil:
		return nil, err
	case in.dialect != "":
		return providerSource{in, over(event.Open{})}, nil
	}
	return readEvents(in, over)
}

// providerSource is a provider's raw response.
type providerSource struct {
	Input
	fields event.Open
}

func (s providerSource) String() string { return string(s.dialect) }

func (s providerSource) Open() event.Open { return s.fields }

func (s providerSource) Send(ctx context.Context, api *client.Client, id string) error {
	_, err := api.PostStream(ctx, id, s.dialect, s.Body)
	return err
}
