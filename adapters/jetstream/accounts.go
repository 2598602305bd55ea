package jetstream

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/adapters/access"
)

// A client chooses the subject on which the server replies to it, and no permission
// covers that. So the streams lie in the service's account, and each key gets an
// account of its own, which leads only where the key may go anyway. The view tokens
// of a workspace share one, which leads only to drafts.

const (
	authTimeout = 10 * time.Second
	// nowhere takes the replies that are aimed at a client's own viewers.
	nowhere = "_DRAFTGATE_NOWHERE."
)

// gate decides who may connect, to which account, and until when.
type gate struct {
	server *Server
	log    *slog.Logger
	// password is known to this process alone.
	password string
	usher    usher

	// settled is closed by Admit, which sets keys and service first, or by close.
	settled chan struct{}
	settle  sync.Once
	keys    *access.Keys
	service *nats.Conn

	mu sync.Mutex
	// accounts are by a key's standing, or by the workspace of view tokens.
	accounts map[any]*server.Account
	inside   map[*nats.Conn]bool
	// watched has, by connection, a way to stop waiting for its key to end.
	watched map[uint64]func() bool
	pruneAt int
}

func newGate(s *Server, log *slog.Logger) *gate {
	return &gate{
		server: s, log: log, password: rand.Text(), settled: make(chan struct{}),
		accounts: map[any]*server.Account{}, inside: map[*nats.Conn]bool{}, watched: map[uint64]func() bool{},
	}
}

// Admit lets in the holders of keys and view tokens. Those who came early have waited.
func (s *Server) Admit(keys *access.Keys) error {
	nc, err := s.Dial()
	if err != nil {
		return err
	}
	service := s.ns.GlobalAccount()
	err = service.AddStreamExport(">", nil)
	for _, u := range uses {
		if u.verb == requesting {
			err = errors.Join(err, service.AddServiceExport(u.family+"*.*", nil))
		}
	}
	s.gate.settle.Do(func() {
		s.gate.keys, s.gate.service = keys, nc
		close(s.gate.settled)
	})
	return err
}

func (g *gate) close() {
	g.settle.Do(func() { close(g.settled) })
	g.mu.Lock()
	defer g.mu.Unlock()
	for nc := range g.inside {
		nc.Close()
	}
	if g.service != nil {
		g.service.Close()
	}
}

// Check implements server.Authentication.
func (g *gate) Check(c server.ClientAuthentication) bool {
	opts := c.GetOpts()
	if subtle.ConstantTimeCompare([]byte(opts.Password), []byte(g.password)) == 1 {
		account, err := g.server.ns.LookupAccount(opts.Username)
		if err == nil {
			c.RegisterUser(&server.User{Account: account})
		}
		return err == nil
	}
	if <-g.settled; g.keys == nil {
		return false
	}
	caller, err := g.keys.Identify(opts.Token, time.Now())
	if err != nil {
		return false
	}
	if caller.Inbox() == "" {
		g.log.Warn("a key that is pinned to a policy, or a session's view token, has no NATS access", "key", caller.Name)
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	account, err := g.accountOf(caller)
	if err != nil {
		g.log.Error("a NATS account could not be set up", "key", caller.Name, "error", err)
		return false
	}
	c.RegisterUser(&server.User{Username: caller.Name, Account: account, Permissions: permissions(caller), ConnectionDeadline: caller.Expires})
	g.watch(c.GetID(), caller)
	return true
}

// watch closes a connection when its caller's standing ends.
func (g *gate) watch(id uint64, caller access.Caller) {
	if stop := g.watched[id]; stop != nil { // it has sent CONNECT again
		stop()
	}
	g.watched[id] = context.AfterFunc(caller.Standing(), func() { _ = g.server.ns.DisconnectClientByID(id) })
	// The server does not tell when a connection closes.
	if len(g.watched) > g.pruneAt {
		for other, stop := range g.watched {
			if other != id && g.server.ns.GetClient(other) == nil {
				stop()
				delete(g.watched, other)
			}
		}
		g.pruneAt = 2*len(g.watched) + 64
	}
}

func (g *gate) accountOf(c access.Caller) (*server.Account, error) {
	var owner any = c.Standing()
	if c.IsView() {
		owner, c.Viewing = c.Workspace, "*"
	}
	if account := g.accounts[owner]; account != nil {
		return account, nil
	}
	account, err := g.server.ns.RegisterAccount(rand.Text())
	if err != nil {
		return nil, err
	}
	service := g.server.ns.GlobalAccount()
	for _, u := range uses {
		switch subjects := subjectsOf(c, u.family); {
		case u.who.Admit(c) != nil:
		case u.verb == publishing:
			err = cmp.Or(err, g.relayEvents(c.Standing(), account, subjects))
		case u.verb == requesting:
			err = cmp.Or(err, account.AddServiceImport(service, subjects, subjects))
		case u.verb == subscribing:
			// A mapping catches what is sent inside the account, and not what is imported.
			err = cmp.Or(err, account.AddStreamImport(service, subjects, ""), account.AddMapping(u.family+">", nowhere+">"))
		case u.verb == consuming:
			err = cmp.Or(err, g.postPorter(c, account))
		}
	}
	if err == nil {
		g.accounts[owner] = account
		if !c.IsView() {
			context.AfterFunc(c.Standing(), func() { g.forget(owner) })
		}
	}
	return account, err
}

func (g *gate) forget(owner any) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.accounts, owner)
}

func (g *gate) postPorter(c access.Caller, account *server.Account) error {
	inside, err := g.enter(c.Standing(), account, g.server.ns)
	if err != nil {
		return err
	}
	p := &porter{caller: c, account: account, streams: g.server.ns.GlobalAccount(), inside: inside, service: g.service}
	return p.start()
}

// enter connects this process to a key's account, for as long as the key stands.
func (g *gate) enter(standing context.Context, account *server.Account, pipes nats.InProcessConnProvider) (*nats.Conn, error) {
	inside, err := g.server.dial(account.Name, pipes)
	if err != nil {
		return nil, err
	}
	g.inside[inside] = true
	context.AfterFunc(standing, func() {
		inside.Close()
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.inside, inside)
	})
	return inside, nil
}
