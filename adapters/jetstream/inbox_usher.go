package jetstream

import (
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/draftgate/draftgate/domain"
)

// usher turns producers' messages away before they take up room in the inbox. The zero
// value lets all pass.
type usher struct {
	check atomic.Pointer[func(domain.Key, []byte) error]
}

// RefuseEvents has check asked about each message of a producer. It must be quick.
func (s *Server) RefuseEvents(check func(key domain.Key, lines []byte) error) {
	s.gate.usher.check.Store(&check)
}

// errCodeStoreFailed is what a full stream answers.
const errCodeStoreFailed js.ErrorCode = 10077

// admits answers a message that it refuses, on the connection by which that came.
func (u *usher) admits(nc *nats.Conn, m *nats.Msg) bool {
	check := u.check.Load()
	if check == nil {
		return true
	}
	err := (*check)(keyOf(inSubjects, m.Subject), m.Data)
	if err != nil && m.Reply != "" && !reserved(m.Reply) {
		answer, _ := json.Marshal(map[string]js.APIError{"error": {Code: 503, ErrorCode: errCodeStoreFailed, Description: domain.Public(err).Message}})
		_ = nc.Publish(m.Reply, answer) // a producer who gets no answer resends too
	}
	return err == nil
}
