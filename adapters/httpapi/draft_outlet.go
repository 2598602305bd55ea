package httpapi

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"
)

// outlet takes the body of a response piece by piece.
type outlet interface {
	send(data []byte, last bool) error
}

// responseOutlet leaves the response to net/http.
type responseOutlet struct{ c *call }

func (o responseOutlet) send(data []byte, last bool) error {
	if err := o.c.write(data); err != nil || last {
		return err
	}
	return http.NewResponseController(o.c.w).Flush()
}

// detached is an HTTP/1.1 response that goes on after its handler has returned. For as
// long as a handler runs, net/http keeps its request, three buffers and a deep stack,
// which come to several times what an open generation needs.
type detached struct {
	conn net.Conn
	// server gets the connection back for its next request, unless it is nil.
	server *http.Server
	// ctx ends when the client leaves or loses its access, and at shutdown.
	ctx    context.Context
	cancel context.CancelFunc
	// spare calls off the closing that follows the end of ctx.
	spare func() bool
	// read gets the error of the one read that watches for the client's leaving.
	read chan error
}

// detach takes over a chunked response that has been flushed. It returns nil if that
// cannot be done, as with HTTP/2, whose streams share their buffers anyway.
func (a *API) detach(c *call) *detached {
	if r := c.r; r.Proto != "HTTP/1.1" || r.Method != http.MethodGet || r.ContentLength != 0 {
		return nil
	}
	conn, buffers, err := http.NewResponseController(c.w).Hijack()
	if err != nil {
		return nil
	}
	d := &detached{conn: conn, read: make(chan error, 1)}
	if !c.r.Close && buffers.Reader.Buffered() == 0 {
		d.server, _ = c.r.Context().Value(http.ServerContextKey).(*http.Server)
	}
	d.ctx, d.cancel = c.caller.Bind(a.Serving)
	d.spare = context.AfterFunc(d.ctx, func() { time.AfterFunc(lastWords, func() { _ = conn.Close() }) }) // frees a write that is stuck
	go func() {
		_, err := conn.Read(make([]byte, 1))
		d.read <- err
		d.cancel()
	}()
	return d
}

// send lets go of the connection after the last piece, or an error.
func (d *detached) send(data []byte, last bool) error {
	chunks := make([]byte, 0, len(data)+32)
	if len(data) > 0 { // an empty chunk would end the body
		chunks = append(strconv.AppendInt(chunks, int64(len(data)), 16), "\r\n"...)
		chunks = append(append(chunks, data...), "\r\n"...)
	}
	err := d.write(chunks)
	if err == nil && !last {
		return nil
	}
	// The read has to stop before the body does, or it would take from the next request.
	reusable := d.spare() && d.conn.SetReadDeadline(time.Now()) == nil && errors.Is(<-d.read, os.ErrDeadlineExceeded)
	d.cancel()
	if err == nil {
		err = d.write([]byte("0\r\n\r\n"))
	}
	back := &usedConn{conn: d.conn}
	if err == nil && reusable && d.server != nil && d.conn.SetDeadline(time.Time{}) == nil {
		_ = d.server.Serve(back) // returns once it has the connection, or if it is shutting down
	}
	_ = back.Close()
	return err
}

func (d *detached) write(data []byte) error {
	if err := d.conn.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	_, err := d.conn.Write(data)
	return err
}

// usedConn is a listener that has one connection to give.
type usedConn struct {
	conn net.Conn
	once sync.Once
}

func (l *usedConn) Accept() (conn net.Conn, err error) {
	err = net.ErrClosed
	l.once.Do(func() { conn, err = l.conn, nil })
	return conn, err
}

// Close closes the connection if nobody has taken it.
func (l *usedConn) Close() (err error) {
	l.once.Do(func() { err = l.conn.Close() })
	return err
}

func (l *usedConn) Addr() net.Addr { return l.conn.LocalAddr() }
