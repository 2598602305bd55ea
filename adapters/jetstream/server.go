package jetstream

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// maxPayload is what the embedded server takes in one message. It has room for
// the largest draft with every byte escaped.
const maxPayload = 64 << 20

// Server is an embedded NATS server with JetStream.
type Server struct {
	ns *server.Server
	// ownToken is known to this process alone.
	ownToken string
}

// ServerConfig says how to run a Server.
type ServerConfig struct {
	// Dir is the folder in which JetStream makes its own.
	Dir string
	// Listen is a host and port. If empty, only this process can connect.
	Listen string
	// AdminToken lets a client in.
	AdminToken string
	Log        *slog.Logger
}

// StartServer returns once the server takes connections.
func StartServer(cfg ServerConfig) (*Server, error) {
	s := &Server{ownToken: rand.Text()}
	opts := &server.Options{
		ServerName: "draftgate", NoSigs: true, DontListen: cfg.Listen == "",
		MaxPayload: maxPayload, MaxPending: 4 * maxPayload,
		JetStream: true, StoreDir: cfg.Dir, DisableJetStreamBanner: true,
		// The streams have caps of their own. By default these would be reserved
		// against the free space, and a small disk would refuse to start.
		JetStreamMaxStore: 1 << 60, JetStreamMaxMemory: 1 << 30,
		// Without this, an acknowledged record could wait two minutes for its fsync.
		SyncAlways:                 true,
		CustomClientAuthentication: gate{own: s.ownToken, admin: cfg.AdminToken},
	}
	if cfg.Listen != "" {
		addr, err := net.ResolveTCPAddr("tcp", cfg.Listen)
		if err != nil {
			return nil, fmt.Errorf("the NATS address: %w", err)
		}
		if opts.Host, _, _ = net.SplitHostPort(cfg.Listen); addr.Port == 0 {
			opts.Port = server.RANDOM_PORT
		} else {
			opts.Port = addr.Port
		}
	}
	var err error
	if s.ns, err = server.NewServer(opts); err != nil {
		return nil, fmt.Errorf("starting NATS: %w", err)
	}
	logger := &serverLog{log: cfg.Log.With("component", "nats")}
	s.ns.SetLogger(logger, false, false)
	s.ns.Start()
	if err = logger.failure(); err == nil && !s.ns.ReadyForConnections(time.Minute) {
		err = errors.New("it did not become ready")
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("starting NATS: %w", err)
	}
	return s, nil
}

// URL is where clients connect.
func (s *Server) URL() string {
	addr := s.ns.Addr().(*net.TCPAddr)
	return "nats://" + net.JoinHostPort(addr.IP.String(), strconv.Itoa(addr.Port))
}

// Dial opens the service's own connection, which needs no socket.
func (s *Server) Dial() (*nats.Conn, error) {
	return nats.Connect("", nats.InProcessServer(s.ns), nats.Token(s.ownToken), nats.Name("draftgate"),
		nats.CustomInboxPrefix(ownInbox), nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond), nats.NoCallbacksAfterClientClose())
}

// Close stops the server and flushes its files.
func (s *Server) Close() {
	s.ns.Shutdown()
	s.ns.WaitForShutdown()
}

// gate decides who may connect, and what they may do.
type gate struct {
	own, admin string
}

func (g gate) Check(c server.ClientAuthentication) bool {
	is := func(token string) bool {
		return token != "" && subtle.ConstantTimeCompare([]byte(c.GetOpts().Token), []byte(token)) == 1
	}
	switch {
	case is(g.own):
		c.RegisterUser(&server.User{Username: "draftgate"})
	case is(g.admin):
		c.RegisterUser(&server.User{Username: "admin", Permissions: adminPermissions()})
	default:
		return false
	}
	return true
}

// adminPermissions lets a stock client produce, watch and consume, but not publish
// to the ledger or to viewers, change a stream, or read raw events.
//
// Nor may it subscribe to the ledger's subjects with core NATS: it would be sent
// the commits that lose their race as well.
func adminPermissions() *server.Permissions {
	publish := []string{
		inSubjects + "*.*", statusSubjects + "*.*", catchupSubjects + "*.*",
		"$JS.API.INFO", "$JS.API.STREAM.NAMES", "$JS.API.STREAM.LIST", "$JS.API.STREAM.INFO.*",
		"$JS.API.STREAM.MSG.GET." + LedgerStream,
		"$JS.API.CONSUMER.*." + LedgerStream, "$JS.API.CONSUMER.*." + LedgerStream + ".>",
		"$JS.API.CONSUMER.*.*." + LedgerStream + ".>",
		"$JS.ACK.>", "$JS.FC.>",
	}
	hidden := []string{
		inSubjects + ">", frameSubjects + ">", ledgerSubjects + ">", committedSubjects + ">", policySubjects + ">", registerSubjects + ">",
		statusSubjects + ">", catchupSubjects + ">", ownInbox + ".>", "$JS.API.>",
	}
	return &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: publish},
		Subscribe: &server.SubjectPermission{Deny: hidden},
	}
}

// serverLog passes on the server's complaints, and keeps the fatal one, with which
// the server's own logger would exit the process.
type serverLog struct {
	log   *slog.Logger
	mu    sync.Mutex
	fatal error
}

func (l *serverLog) Fatalf(format string, v ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fatal = fmt.Errorf(format, v...)
}

func (l *serverLog) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fatal
}

func (l *serverLog) Warnf(format string, v ...any) {
	// The operator did not choose maxPayload, and can do nothing about it.
	if !strings.HasPrefix(format, "Maximum payloads over") {
		l.log.Warn(fmt.Sprintf(format, v...))
	}
}

func (l *serverLog) Errorf(format string, v ...any) { l.log.Error(fmt.Sprintf(format, v...)) }
func (l *serverLog) Noticef(string, ...any)         {}
func (l *serverLog) Debugf(string, ...any)          {}
func (l *serverLog) Tracef(string, ...any)          {}
