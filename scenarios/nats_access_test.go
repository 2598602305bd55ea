package scenarios_test

import (
	"iter"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// A client may not publish to these subjects. Nor may it have the server do so, by
// naming one of them as the place for a reply.
func TestRepliesLandOnNeitherTheLedgerNorDrafts(t *testing.T) {
	t.Parallel()
	for name, request := range map[string]string{
		"status": rig.Subject("status", "g1"), "acknowledgement": rig.Subject("in", "g1"), "stream info": "$JS.API.STREAM.INFO." + ledgerStream,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, nc := connected(t, "")
			frames := must(nc.SubscribeSync(rig.Subject("draft", "*")))(t)
			for _, family := range []string{"ledger", "committed", "frame", "draft"} {
				rig.Check(t, nc.PublishRequest(request, rig.Subject(family, "other"), []byte(rig.Open("{}"))))
			}
			// By the end of a whole generation, the requests before it have been served.
			must(nc.Request(request, nil, rig.Patience))(t)
			rig.Check(t, nc.Produce("g2", rig.Answer("{}", "Hello")...))
			for m := range untilCommitted(t, frames) {
				if m.Subject != rig.Subject("draft", "g2") {
					t.Errorf("viewers of %s were sent %.100s", m.Subject, m.Data)
				}
			}
			readLedger(t, s)
		})
	}
}

func TestAWildcardSubscriberGetsNoRawEventsOrRecords(t *testing.T) {
	t.Parallel()
	s, nc := connected(t, "")
	everything := must(nc.SubscribeSync(">"))(t)
	rig.Check(t, nc.Flush())
	s.Must(t, "POST", "/v1/generations/g1/events", rig.Lines(
		rig.Open(`{"principal":"private"}`),
		`{"seq":1,"type":"delta","kind":"reasoning","text":"private"}`,
		`{"seq":2,"type":"end","status":"completed"}`,
	))
	for m := range untilCommitted(t, everything) {
		if strings.Contains(string(m.Data), "private") {
			t.Errorf("on %s came %s", m.Subject, m.Data)
		}
	}
}

// untilCommitted yields messages up to the first frame that tells of a commit.
func untilCommitted(t *testing.T, sub *nats.Subscription) iter.Seq[*nats.Msg] {
	return func(yield func(*nats.Msg) bool) {
		for {
			m := must(sub.NextMsg(rig.Patience))(t)
			if !yield(m) || strings.Contains(string(m.Data), `"type":"state","state":"committed"`) {
				return
			}
		}
	}
}
