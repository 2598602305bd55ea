package jetstream

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	js "github.com/nats-io/nats.go/jetstream"
)

// A cluster serves consumers and direct gets from any replica, even from one that is
// minutes behind, as a former leader is after a partition. Such a replica looks like a
// stream that has ended, so only the leader is believed about that.

var (
	// errDone ends a consume without an error.
	errDone = errors.New("done")
	// errDry ends a consumer that gives no more, whatever the leader may have.
	errDry = errors.New("dry")
)

// checkEvery is how often a silent consumer is compared with the leader.
const checkEvery = time.Second

// consume hands each message from the sequence number from on to each, in order; with
// filters, only those on such subjects. It returns when each fails or ctx ends, and if
// finite, also at the stream's end. No call of each outlasts it.
func (s stream) consume(ctx context.Context, from uint64, finite bool, each func(js.Msg, *js.MsgMetadata) error, filters ...string) error {
	var end uint64 // a server on its own is believed
	if finite && s.clustered {
		state, err := s.state(ctx)
		if err != nil {
			return err
		}
		end = state.LastSeq
	}
	r := &reader{stream: s, finite: finite, each: each, filters: filters}
	for r.next.Store(from); ; { // each consumer is put on a replica by lot
		switch err := r.run(ctx); {
		case errors.Is(err, errDone):
			return nil
		case !errors.Is(err, errDry):
			return err
		case !finite:
		case r.next.Load() > end:
			return nil
		default:
			if due, err := r.due(ctx); err != nil || due == 0 || due > end {
				return err
			}
		}
	}
}

// reader is the state of one consume, which may use several consumers in turn.
type reader struct {
	stream
	finite  bool
	each    func(js.Msg, *js.MsgMetadata) error
	filters []string

	next atomic.Uint64
	// calling is held during each.
	calling sync.Mutex
}

// run reads through one consumer, and returns why that ended.
func (r *reader) run(ctx context.Context) error {
	consumer, err := r.handle.OrderedConsumer(ctx, js.OrderedConsumerConfig{
		DeliverPolicy: js.DeliverByStartSequencePolicy, OptStartSeq: r.next.Load(), FilterSubjects: r.filters, InactiveThreshold: 30 * time.Second,
	})
	if err != nil {
		return err
	}
	defer r.dismiss(consumer.CachedInfo().Name)
	if r.finite && consumer.CachedInfo().NumPending == 0 {
		return errDry
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	running, err := consumer.Consume(func(m js.Msg) {
		r.calling.Lock()
		defer r.calling.Unlock()
		if ctx.Err() != nil {
			return
		}
		if err := r.take(m); err != nil {
			stop(err)
		}
	}, js.PullMaxMessagesWithBytesLimit(4096, maxPayload+1<<20), js.PullHeartbeat(time.Second)) // a consumer dies with its server
	if err != nil {
		return err
	}
	if r.clustered && r.stalls(ctx) {
		stop(errDry)
	}
	<-ctx.Done()
	running.Stop()
	r.calling.Lock()
	defer r.calling.Unlock()
	return context.Cause(ctx)
}

func (r *reader) take(m js.Msg) error {
	meta, err := m.Metadata()
	if err == nil {
		err = r.each(m, meta)
	}
	if err != nil {
		return err
	}
	if r.next.Store(meta.Sequence.Stream + 1); r.finite && meta.NumPending == 0 {
		return errDry
	}
	return nil
}

// stalls returns true once a message has been due from one check to the next, and
// false when ctx ends.
func (r *reader) stalls(ctx context.Context) bool {
	for at, owed := r.next.Load(), false; ; {
		select {
		case <-time.After(checkEvery):
		case <-ctx.Done():
			return false
		}
		r.calling.Lock() // a slow each is no stall
		now := r.next.Load()
		r.calling.Unlock()
		switch {
		case now != at:
			at, owed = now, false
		case owed:
			return true
		default:
			asking, cancel := context.WithTimeout(ctx, 2*checkEvery)
			due, _ := r.due(asking) // without a leader, nothing is
			cancel()
			owed = due > 0
		}
	}
}

// due is the sequence number of the next message to read, or 0 if there is none yet.
func (r *reader) due(ctx context.Context) (due uint64, err error) {
	filters := r.filters
	if len(filters) == 0 {
		filters = []string{">"}
	}
	for _, filter := range filters {
		m, err := r.fromLeader(ctx, filter, r.next.Load())
		if err != nil {
			return 0, err
		} else if m != nil && (due == 0 || m.Seq < due) {
			due = m.Seq
		}
	}
	return due, nil
}

// dismiss deletes a consumer without waiting, as a stream allows only so many. If the
// request is lost, the consumer expires.
func (s stream) dismiss(consumer string) {
	_ = s.nc.PublishRequest(js.DefaultAPIPrefix+"CONSUMER.DELETE."+s.name+"."+consumer, s.nc.NewInbox(), nil)
}

// readOn follows direct gets: it hands over what the leader has on a subject beyond them.
func (s stream) readOn(ctx context.Context, subject string, from uint64, each func([]byte)) error {
	for s.clustered {
		asking, cancel := context.WithTimeout(ctx, 2*checkEvery) // an election swallows requests
		m, err := s.fromLeader(asking, subject, from)
		if cancel(); m == nil {
			return err
		}
		each(m.Data)
		from = m.Seq + 1
	}
	return nil
}

type storedMessage struct {
	Seq  uint64 `json:"seq"`
	Data []byte `json:"data"`
}

// fromLeader returns the first message on a subject from a sequence number on, or nil.
// The client library's GetMsg would be a direct get wherever the stream allows those.
func (s stream) fromLeader(ctx context.Context, subject string, from uint64) (*storedMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var answer struct {
		Message *storedMessage `json:"message"`
		Error   *js.APIError   `json:"error"`
	}
	reply, err := s.nc.RequestWithContext(ctx, js.DefaultAPIPrefix+"STREAM.MSG.GET."+s.name, fmt.Appendf(nil, `{"seq":%d,"next_by_subj":%q}`, from, subject))
	if err == nil {
		err = json.Unmarshal(reply.Data, &answer)
	}
	if err == nil && answer.Error != nil && answer.Error.ErrorCode != js.JSErrCodeMessageNotFound {
		err = answer.Error
	}
	if err != nil {
		return nil, unavailable(ctx, err)
	}
	return answer.Message, nil
}
