package simulator

import (
	"sync"
	"time"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/policy"
)

// What becomes of a call.
const (
	answered     = "answered"
	neverLeaves  = "never leaves"
	lost         = "lost on the way"
	barred       = "gets 401"
	declined     = "gets 422"
	errorBefore  = "gets 500 before the effect"
	errorAfter   = "gets 500 after the effect"
	replyLost    = "loses its reply"
	slow         = "is slow"
	arrivesLater = "arrives after its connection broke"
)

var fates = []string{neverLeaves, lost, barred, declined, errorBefore, errorAfter, replyLost, slow, arrivesLater}

// bank is the tool. Unless it is declared idempotent, every call that it accepts has
// an effect. It keeps the one promise that draftgate needs: a call arrives within its
// timeout or never, and from then on its status is not "failed" unless that is so.
type bank struct {
	w    *world
	busy sync.WaitGroup

	mu    sync.Mutex
	books map[string]*entry
}

// entry is what the bank knows of one key.
type entry struct {
	working int
	paid    bool
	// shown is when the status URL has caught up with the payment.
	shown time.Time
}

func (b *bank) with(key string, f func(*entry)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.books[key] == nil {
		b.books[key] = new(entry)
	}
	f(b.books[key])
}

// receive takes a call, which goes on whatever becomes of its sender.
func (b *bank) receive(d dice, call *Call, run policy.Run, fate string) <-chan action.Finding {
	reply := make(chan action.Finding, 2)
	b.busy.Go(func() {
		way := d.upTo(latency)
		if fate == arrivesLater {
			reply <- action.Unclear
			way = d.upTo(time.Duration(run.Timeout))
		}
		time.Sleep(way)
		finding := b.serve(d, call, run, fate)
		if fate == errorAfter {
			finding = action.Unclear
		}
		if time.Sleep(d.upTo(latency)); fate != lost && fate != replyLost {
			reply <- finding
		}
	})
	return reply
}

func (b *bank) serve(d dice, call *Call, run policy.Run, fate string) action.Finding {
	finding, accepted := action.Unclear, false
	b.with(call.Key, func(e *entry) {
		switch {
		case fate == lost || fate == errorBefore:
		case fate == barred:
			finding = action.Barred
		case run.Idempotent && e.paid:
			finding = action.Done
		case run.Idempotent && e.working > 0:
		case fate == declined:
			finding = action.Declined
		default:
			e.working, accepted = e.working+1, true
		}
	})
	if !accepted {
		return finding
	}
	if fate == slow {
		time.Sleep(d.upTo(3 * time.Duration(run.Timeout)))
	}
	b.with(call.Key, func(e *entry) { e.working, e.paid, e.shown = e.working-1, true, time.Now().Add(d.pause()) })
	b.w.witness(func(*Evidence, uint64) { call.Effect = true })
	b.w.note("bank", "EFFECT", short(call.Key)+" "+call.Tool+" "+call.Arguments)
	return action.Done
}

// status says "failed" of a call that has not arrived yet, too.
func (b *bank) status(key string) (finding action.Finding) {
	b.with(key, func(e *entry) {
		switch {
		case e.working > 0 || time.Now().Before(e.shown):
			finding = action.Pending
		case e.paid:
			finding = action.Done
		default:
			finding = action.Declined
		}
	})
	return finding
}
