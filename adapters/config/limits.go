package config

import (
	"cmp"
	"time"

	"github.com/draftgate/draftgate/domain"
)

// limits is the section of that name. What it leaves out is nil.
type limits struct {
	GapTimeout      *domain.Duration `json:"gap_timeout"`
	IdleTimeout     *domain.Duration `json:"idle_timeout"`
	Lifetime        *domain.Duration `json:"lifetime"`
	Event           *size            `json:"event"`
	ProviderEvent   *size            `json:"provider_event"`
	Request         *size            `json:"request"`
	Bodies          *size            `json:"bodies"`
	Output          *size            `json:"output"`
	Items           *int             `json:"items"`
	ReorderEvents   *int             `json:"reorder_events"`
	ReorderBytes    *size            `json:"reorder_bytes"`
	HoldBack        *size            `json:"hold_back"`
	JSONDepth       *int             `json:"json_depth"`
	OpenGenerations *int             `json:"open_generations"`
	Inbox           *size            `json:"inbox"`
	Drafts          *size            `json:"drafts"`
}

const (
	shortest = domain.Duration(time.Millisecond)
	longest  = domain.Duration(30 * day)
)

func (w limits) resolve(doc document) (domain.Limits, error) {
	l := domain.DefaultLimits()
	err := cmp.Or(
		set(&l.GapTimeout, w.GapTimeout, shortest, longest, doc.at("gap_timeout")),
		set(&l.IdleTimeout, w.IdleTimeout, shortest, longest, doc.at("idle_timeout")),
		set(&l.Lifetime, w.Lifetime, shortest, longest, doc.at("lifetime")),
		set(&l.Event, w.Event, 64, 16<<20, doc.at("event")),
		set(&l.ProviderEvent, w.ProviderEvent, 64, 256<<20, doc.at("provider_event")),
		set(&l.Request, w.Request, 64, 1<<30, doc.at("request")),
		set(&l.Bodies, w.Bodies, 1<<20, 1<<40, doc.at("bodies")),
		set(&l.Output, w.Output, 1, 8<<20, doc.at("output")),
		set(&l.Items, w.Items, 1, 65536, doc.at("items")),
		set(&l.ReorderEvents, w.ReorderEvents, 1, 1<<20, doc.at("reorder_events")),
		set(&l.ReorderBytes, w.ReorderBytes, 1, 256<<20, doc.at("reorder_bytes")),
		set(&l.HoldBack, w.HoldBack, 1, 8<<20, doc.at("hold_back")),
		set(&l.JSONDepth, w.JSONDepth, 1, 1000, doc.at("json_depth")),
		set(&l.OpenGenerations, w.OpenGenerations, 1, 10_000_000, doc.at("open_generations")),
		set(&l.Inbox, w.Inbox, 1<<20, 1<<50, doc.at("inbox")),
		set(&l.Drafts, w.Drafts, 1<<20, 1<<50, doc.at("drafts")),
	)
	if err != nil {
		return l, err
	}
	// Timeouts may stand in any order, since the first to run out ends the
	// generation. But one that is written down must be able to run out.
	switch {
	case w.GapTimeout != nil && l.GapTimeout > l.Lifetime && w.Lifetime == nil:
		err = doc.at("gap_timeout").errorf("is longer than the default limits.lifetime, %v; set that too", l.Lifetime)
	case w.IdleTimeout != nil && l.IdleTimeout > l.Lifetime && w.Lifetime == nil:
		err = doc.at("idle_timeout").errorf("is longer than the default limits.lifetime, %v; set that too", l.Lifetime)
	case l.Inbox < int64(l.Event):
		err = doc.at("inbox").errorf("must hold one event: at least limits.event, %v", size(l.Event))
	case l.Drafts < int64(l.Output):
		err = doc.at("drafts").errorf("must hold one draft: at least limits.output, %v", size(l.Output))
	}
	return l, err
}

// set stores a value that was written, if it lies within its bounds.
func set[T, W ~int | ~int64](target *T, written *W, least, most W, doc document) error {
	if written == nil {
		return nil
	}
	if *written < least || *written > most {
		return doc.errorf("must be from %v to %v", least, most)
	}
	*target = T(*written)
	return nil
}

// retention is the section of that name.
type retention struct {
	Drafts  *domain.Duration `json:"drafts"`
	Results domain.Duration  `json:"results"`
}

func (w retention) resolve(doc document) (Retention, error) {
	r := Retention{Drafts: 7 * day, Results: time.Duration(w.Results)}
	if w.Drafts != nil {
		r.Drafts = time.Duration(*w.Drafts)
	}
	switch {
	case r.Drafts != 0 && r.Drafts < time.Second:
		return r, doc.at("drafts").errorf("must be at least 1s, or 0 to keep drafts")
	case r.Results != 0 && r.Results < time.Second:
		return r, doc.at("results").errorf("must be at least 1s, or 0 to keep results")
	}
	return r, nil
}
