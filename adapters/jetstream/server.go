package jetstream

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/domain"
)

// maxPayload is what the embedded server takes in one message. It has room for
// the largest draft with every byte escaped.
const maxPayload = 64 << 20

// Server is an embedded NATS server with JetStream.
type Server struct {
	ns     *server.Server
	gate   *gate
	log    *serverLog
	scheme string
}

// ServerConfig says how to run a Server.
type ServerConfig struct {
	// Dir is the folder in which JetStream makes its own.
	Dir string
	// Listen is a host and port. If empty, only this process can connect.
	Listen string
	// TLS, if set, is required of every client on Listen.
	TLS *tls.Config
	// Unsynced is for a caller who syncs the files itself, after Close.
	Unsynced bool
	Log      *slog.Logger
}

// StartServer returns once the server takes connections. It lets in no client but
// the service itself until Admit.
func StartServer(cfg ServerConfig) (*Server, error) {
	if err := finishOverwrite(cfg.Dir); err != nil {
		return nil, err
	}
	s := &Server{scheme: "nats://"}
	s.gate = newGate(s, cfg.Log)
	opts := &server.Options{
		ServerName: "draftgate", NoSigs: true, DontListen: cfg.Listen == "",
		MaxPayload: maxPayload, MaxPending: 4 * maxPayload,
		JetStream: true, StoreDir: cfg.Dir, DisableJetStreamBanner: true,
		// The streams have caps of their own. By default these would be reserved
		// against the free space, and a small disk would refuse to start.
		JetStreamMaxStore: 1 << 60, JetStreamMaxMemory: 1 << 30,
		// Without this, an acknowledged record could wait two minutes for its fsync.
		SyncAlways:                 !cfg.Unsynced,
		CustomClientAuthentication: s.gate, AuthTimeout: authTimeout.Seconds(),
	}
	if cfg.TLS != nil {
		s.scheme, opts.TLSConfig, opts.TLSTimeout = "tls://", cfg.TLS, authTimeout.Seconds()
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
	s.log = &serverLog{log: cfg.Log.With("component", "nats")}
	s.ns.SetLogger(s.log, false, false)
	s.ns.Start()
	if err = s.log.failure(); err == nil && !s.ns.ReadyForConnections(time.Minute) {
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
	return s.scheme + net.JoinHostPort(addr.IP.String(), strconv.Itoa(addr.Port))
}

// Healthy fails once a stream has met a write error, such as a full disk. It then
// takes no more writes until the server is restarted. The server's own health check
// takes each stream's lock, and can hang after such an error.
func (s *Server) Healthy() error {
	if s.log.writeFailed.Load() {
		return domain.Errorf(domain.CodeUnavailable, "a write to the data folder has failed: make room or mend the disk, and restart")
	}
	return nil
}

// Dial opens the service's own connection, which needs no socket.
func (s *Server) Dial() (*nats.Conn, error) { return s.dial(server.DEFAULT_GLOBAL_ACCOUNT, s.ns) }

// dial connects this process to an account.
func (s *Server) dial(account string, pipes nats.InProcessConnProvider) (*nats.Conn, error) {
	return nats.Connect("", nats.InProcessServer(pipes), nats.UserInfo(account, s.gate.password), nats.Name("draftgate"),
		nats.CustomInboxPrefix(ownInbox), nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond), nats.NoCallbacksAfterClientClose())
}

// Pipe opens a connection for a client that came some other way than by Listen. It
// has yet to show its token.
func (s *Server) Pipe() (net.Conn, error) { return s.ns.InProcessConn() }

// Close stops the server and flushes its files.
func (s *Server) Close() {
	s.gate.close()
	s.ns.Shutdown()
	s.ns.WaitForShutdown()
}

// serverLog passes on the server's complaints, and keeps the fatal one, with which
// the server's own logger would exit the process.
type serverLog struct {
	log   *slog.Logger
	mu    sync.Mutex
	fatal error

	writeFailed atomic.Bool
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

func (l *serverLog) Errorf(format string, v ...any) {
	// The format, unlike the message, holds nothing that a client has chosen.
	if strings.Contains(strings.ToLower(format), "critical write error") {
		l.writeFailed.Store(true)
	}
	l.log.Error(fmt.Sprintf(format, v...))
}

func (l *serverLog) Noticef(string, ...any) {}
func (l *serverLog) Debugf(string, ...any)  {}
func (l *serverLog) Tracef(string, ...any)  {}
