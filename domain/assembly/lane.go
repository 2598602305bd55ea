package assembly

import (
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/guard"
)

// lane guards the items of one kind as one text, so that a match cannot hide by
// straddling two of them.
type lane struct {
	*Assembly
	kind   event.Kind
	stream *guard.Stream
	// queue has the items that are not wholly written to the guard. Only the
	// first one flows.
	queue []*item
	// held says which items the bytes inside the guard came from.
	held []span
}

type span struct {
	item *item
	n    int
}

func (a *Assembly) lane(kind event.Kind) *lane {
	for _, l := range a.lanes {
		if l.kind == kind {
			return l
		}
	}
	opts := a.guardOptions()
	opts.JSON = a.structured && kind == event.Text
	opts.Aside = kind == event.Reasoning
	l := &lane{Assembly: a, kind: kind, stream: a.guard.Stream(opts)}
	a.lanes = append(a.lanes, l)
	return l
}

func (a *Assembly) guardOptions() guard.Options {
	return guard.Options{Stage: guard.Output, HoldBack: a.limits.HoldBack}
}

// add takes whole characters of an item.
func (l *lane) add(it *item, text string) *domain.Fault {
	it.pending += len(text)
	if len(l.queue) == 0 || l.queue[0] != it {
		it.text = append(it.text, text...)
		return nil
	}
	if fault := l.write(it, text); fault != nil {
		return fault
	}
	return l.advance()
}

// advance lets the next items flow, as far as those before them are closed.
func (l *lane) advance() *domain.Fault {
	for len(l.queue) > 0 && l.queue[0].closed {
		if l.queue = l.queue[1:]; len(l.queue) == 0 {
			break
		}
		next := l.queue[0]
		waited := string(next.text)
		next.text = nil
		if fault := l.write(next, waited); fault != nil {
			return fault
		}
	}
	return nil
}

// close settles everything that waits or is held back.
func (l *lane) close() *domain.Fault {
	for _, it := range l.queue {
		it.closed = true
	}
	if fault := l.advance(); fault != nil {
		return fault
	}
	return l.release(l.stream.Close())
}

func (l *lane) write(it *item, text string) *domain.Fault {
	if text == "" {
		return nil
	}
	if n := len(l.held); n > 0 && l.held[n-1].item == it {
		l.held[n-1].n += len(text)
	} else {
		l.held = append(l.held, span{it, len(text)})
	}
	return l.release(l.stream.Write(text))
}

// release gives each piece back to the item that it came from. A mask belongs to
// the item in which its match began.
func (l *lane) release(pieces []guard.Piece, err error) *domain.Fault {
	for _, p := range pieces {
		for text, left := p.Text, p.Len; left > 0; {
			for l.held[0].n == 0 {
				l.held = l.held[1:]
			}
			from := &l.held[0]
			n := min(left, from.n)
			share := len(text)
			if !p.Masked {
				share = n
			}
			from.item.pending -= n
			l.emit(from.item.itemKey, text[:share], p.Masked)
			text, left, from.n = text[share:], left-n, from.n-n
		}
	}
	return l.guardFault(err)
}
