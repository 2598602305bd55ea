package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// leanClient posts over HTTP/1.1 and reuses its connections. An http.Client spends more on a
// request than the server does on refusing it, so a flood would mostly measure the client.
type leanClient struct {
	host, token string
	dialed      atomic.Int64

	mu   sync.Mutex
	idle []*leanConn
}

type leanConn struct {
	net.Conn
	answers *bufio.Reader
}

// take returns the connection that was used last, or a new one.
func (c *leanClient) take() (conn *leanConn, reused bool, err error) {
	c.mu.Lock()
	if last := len(c.idle) - 1; last >= 0 {
		conn, c.idle = c.idle[last], c.idle[:last]
	}
	c.mu.Unlock()
	if conn != nil {
		return conn, true, nil
	}
	c.dialed.Add(1)
	raw, err := net.DialTimeout("tcp", c.host, 2*rig.Patience)
	return &leanConn{raw, bufio.NewReaderSize(raw, 1<<10)}, false, err
}

func (c *leanClient) post(path string, body []byte) (rig.Reply, error) {
	conn, reused, err := c.take()
	if err != nil {
		return rig.Reply{}, err
	}
	_ = conn.SetDeadline(time.Now().Add(2 * rig.Patience)) // the read tells of a failure
	head := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", path, c.host, c.token, len(body))
	_, _ = (&net.Buffers{head, body}).WriteTo(conn.Conn) // likewise
	resp, err := http.ReadResponse(conn.answers, nil)
	if err != nil {
		if _ = conn.Close(); reused { // the server may close one that is idle
			return c.post(path, body)
		}
		return rig.Reply{}, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil || resp.Close {
		_ = conn.Close()
	} else {
		c.mu.Lock()
		c.idle = append(c.idle, conn)
		c.mu.Unlock()
	}
	return rig.Reply{Status: resp.StatusCode, Body: string(data)}, err
}

func (c *leanClient) close() {
	for _, conn := range c.idle {
		_ = conn.Close()
	}
}
