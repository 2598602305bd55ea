package httpio_test

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/draftgate/draftgate/adapters/httpio"
)

type peer struct {
	*testing.T
	net.Conn
	answers *bufio.Reader
}

func (p peer) expect(path string, status int, body string) {
	p.Helper()
	if _, err := io.WriteString(p, "GET "+path+" HTTP/1.1\r\nHost: h\r\n\r\n"); err != nil {
		p.Fatal(err)
	}
	resp, err := http.ReadResponse(p.answers, nil)
	if err != nil {
		p.Fatal(err)
	}
	defer resp.Body.Close()
	if got, _ := io.ReadAll(resp.Body); resp.StatusCode != status || !strings.Contains(string(got), body) {
		p.Fatalf("%s gets %s %s", path, resp.Status, got)
	}
}

func (p peer) expectClosed() {
	p.Helper()
	if _, err := p.answers.ReadByte(); !errors.Is(err, io.EOF) {
		p.Fatalf("got %v, want the end of the connection", err)
	}
}

func TestConnectionsAreBounded(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}
	bounded, idle := httpio.Bound(server, listener, 3), make(chan struct{}, 10)
	track := server.ConnState
	server.ConnState = func(c net.Conn, state http.ConnState) {
		if track(c, state); state == http.StateIdle {
			idle <- struct{}{}
		}
	}
	go func() { _ = server.Serve(bounded) }()
	defer server.Close()
	dial := func() peer {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		return peer{t, conn, bufio.NewReader(conn)}
	}

	first, second, third, fourth := dial(), dial(), dial(), dial()
	third.expect("/", http.StatusTooManyRequests, `"code":"overloaded"`)
	third.expectClosed()
	fourth.expect("/healthz", http.StatusOK, "")
	fourth.expectClosed()

	for _, p := range []peer{second, first} {
		p.expect("/", http.StatusOK, "")
		<-idle
	}
	dial().expect("/", http.StatusOK, "")
	second.expectClosed()
	first.expect("/", http.StatusOK, "")
}
