package jetstream

import (
	"context"
	"fmt"
	"strconv"

	js "github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/projections/drafts"
)

// Frames is the stream of draft frames. The server republishes each one to its
// draft subject as it stores it.
type Frames struct {
	stream
}

var _ drafts.Log = (*Frames)(nil)

// Append implements drafts.Log.
func (f *Frames) Append(key domain.Key, frame []byte) error {
	return f.nc.Publish(subject(frameSubjects, key), frame)
}

// AppendLast implements drafts.Log.
func (f *Frames) AppendLast(ctx context.Context, key domain.Key, frame []byte) error {
	_, err := f.api.Publish(ctx, subject(frameSubjects, key), frame)
	return err
}

// Read implements drafts.Log. It asks for batches of direct gets, which the client
// library has no call for, because a consumer for each reader would not scale.
func (f *Frames) Read(ctx context.Context, key domain.Key, each func([]byte)) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	replies, err := f.nc.SubscribeSync(f.nc.NewInbox())
	if err != nil {
		return err
	}
	defer func() { _ = replies.Unsubscribe() }()

	var last uint64
	ask := func() error {
		request := fmt.Appendf(nil, `{"seq":%d,"next_by_subj":%q,"batch":4096,"max_bytes":4194304}`, last+1, subject(frameSubjects, key))
		return f.nc.PublishRequest(js.DefaultAPIPrefix+"DIRECT.GET."+f.name, replies.Subject, request)
	}
	for err = ask(); err == nil; {
		m, nextErr := replies.NextMsgWithContext(ctx)
		if nextErr != nil {
			return fmt.Errorf("reading a draft: %w", nextErr)
		}
		switch status := m.Header.Get("Status"); {
		case status == "":
			each(m.Data)
			last, err = strconv.ParseUint(m.Header.Get(js.SequenceHeader), 10, 64)
		case status == "404", status == "204" && m.Header.Get("Nats-Num-Pending") == "0":
			return f.readOn(ctx, subject(frameSubjects, key), last+1, each)
		case status == "204": // the end of one batch
			err = ask()
		default:
			err = fmt.Errorf("reading a draft: %s %s", status, m.Header.Get("Description"))
		}
	}
	return err
}
