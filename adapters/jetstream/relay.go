package jetstream

import (
	"cmp"
	"context"
	"net"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// carriable leaves room for a prefix. The server closes a connection that sends too
// long a line, and all keys share the one that carries their messages on.
func carriable(m *nats.Msg) bool {
	return len(m.Subject)+len(m.Reply) <= server.MAX_CONTROL_LINE_SIZE/2
}

// relay carries one key's events from its account to the service's, and leads their
// acknowledgements back. A service import would do the same at several times the
// cost: it adds a JSON header to each event, and sets up a route for each reply.
//
// Where messages queue up it joins those of one generation, since JetStream's cost is
// per message. They then share an acknowledgement.
//
// Headers stay behind. Some would have the server publish where they say, and a
// Nats-Msg-Id could shadow another producer's.
type relay struct {
	inside, service *nats.Conn
	server          *server.Server
	cadence         cadence
	// back is the prefix under which the service's account reaches the key's.
	back  string
	usher *usher

	// parcels wait to be sent, in the order of their first messages.
	parcels  []*parcel
	open     map[string]*parcel
	gathered int

	// sent has the reply subjects of the joined parcels that await their answer.
	mu   sync.Mutex
	sent map[uint64][]string
	last uint64
}

type parcel struct {
	subject string
	lines   []byte
	replies []string
}

const (
	// joinedAcks is where, in the key's account, the answers to joined parcels go.
	joinedAcks = "$DRAFTGATE.ack."

	maxGathered = 4096
	maxParcel   = 32 << 10
	// maxSent bounds the parcels that are remembered, should answers get lost.
	maxSent = 1 << 16
)

func (g *gate) relayEvents(standing context.Context, account *server.Account, subjects string) (err error) {
	r := &relay{
		server: g.server.ns, service: g.service, back: "_DRAFTGATE_TO." + account.Name + ".",
		usher: &g.usher, open: map[string]*parcel{}, sent: map[uint64][]string{},
	}
	if r.inside, err = g.enter(standing, account, r); err != nil {
		return err
	}
	if err := account.AddMappedStreamImport(g.server.ns.GlobalAccount(), r.back+">", ">"); err != nil {
		return err
	}
	if _, err := r.inside.Subscribe(joinedAcks+"*", r.acknowledge); err != nil {
		return err
	}
	sub, err := r.inside.Subscribe(subjects, r.take)
	if err != nil {
		return err
	}
	return cmp.Or(sub.SetPendingLimits(nats.DefaultSubPendingMsgsLimit, 2*maxPayload), r.inside.Flush())
}

// InProcessConn implements nats.InProcessConnProvider.
func (r *relay) InProcessConn() (net.Conn, error) {
	conn, err := r.server.InProcessConn()
	return beatConn{conn, &r.cadence}, err
}

func (r *relay) take(m *nats.Msg) {
	if carriable(m) && r.usher.admits(r.inside, m) {
		r.gather(m)
	}
	// The count includes m.
	if queued, _, _ := m.Sub.Pending(); queued <= 1 || r.gathered >= maxGathered || len(m.Data) > maxParcel {
		for _, p := range r.parcels {
			r.send(p)
		}
		clear(r.parcels)
		clear(r.open)
		r.parcels, r.gathered = r.parcels[:0], 0
	}
}

func (r *relay) gather(m *nats.Msg) {
	p := r.open[m.Subject]
	if p != nil && len(p.lines)+len(m.Data) < maxParcel {
		p.lines = append(append(p.lines, '\n'), m.Data...)
	} else {
		p = &parcel{subject: m.Subject, lines: m.Data}
		r.parcels, r.open[m.Subject] = append(r.parcels, p), p
	}
	if m.Reply != "" && m.Reply[0] != '$' && !strings.HasPrefix(m.Reply, "draftgate.") {
		p.replies = append(p.replies, m.Reply)
	}
	r.gathered++
}

func (r *relay) send(p *parcel) {
	r.cadence.note(p.subject)
	var reply string
	if len(p.replies) == 1 {
		reply = r.back + p.replies[0]
	} else if len(p.replies) > 1 {
		r.mu.Lock()
		r.last++
		r.sent[r.last] = p.replies
		delete(r.sent, r.last-maxSent)
		reply = r.back + joinedAcks + strconv.FormatUint(r.last, 10)
		r.mu.Unlock()
	}
	_ = r.service.PublishMsg(&nats.Msg{Subject: p.subject, Reply: reply, Data: p.lines}) // see acknowledge
}

// acknowledge gives a parcel's answer to each of its messages. A producer who gets
// none resends.
func (r *relay) acknowledge(answer *nats.Msg) {
	number, _ := strconv.ParseUint(strings.TrimPrefix(answer.Subject, joinedAcks), 10, 64)
	r.mu.Lock()
	replies := r.sent[number]
	delete(r.sent, number)
	r.mu.Unlock()
	for _, reply := range replies {
		_ = r.inside.Publish(reply, answer.Data)
	}
}
