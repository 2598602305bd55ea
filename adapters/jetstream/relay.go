package jetstream

import (
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// carriable leaves room for a prefix. The server closes a connection that sends too
// long a line, and all keys share the one that carries their messages on.
func carriable(m *nats.Msg) bool {
	return len(m.Subject)+len(m.Reply) <= server.MAX_CONTROL_LINE_SIZE/2
}

// relayEvents carries one key's events from its account to the service's, and leads
// their acknowledgements back. A service import would do the same at several times
// the cost: it adds a JSON header to each event, and sets up a route for each reply.
//
// Headers stay behind. Some would have the server publish where they say, and a
// Nats-Msg-Id could shadow another producer's.
func (g *gate) relayEvents(account *server.Account, inside *nats.Conn, subjects string) error {
	back := "_DRAFTGATE_TO." + account.Name + "."
	if err := account.AddMappedStreamImport(g.server.ns.GlobalAccount(), back+">", ">"); err != nil {
		return err
	}
	sub, err := inside.Subscribe(subjects, func(m *nats.Msg) {
		if !carriable(m) {
			return
		}
		var reply string
		if m.Reply != "" && m.Reply[0] != '$' && !strings.HasPrefix(m.Reply, "draftgate.") {
			reply = back + m.Reply
		}
		_ = g.service.PublishMsg(&nats.Msg{Subject: m.Subject, Reply: reply, Data: m.Data}) // without an acknowledgement, the producer resends
	})
	if err != nil {
		return err
	}
	return sub.SetPendingLimits(nats.DefaultSubPendingMsgsLimit, 2*maxPayload)
}
