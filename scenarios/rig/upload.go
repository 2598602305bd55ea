package rig

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// Upload is a POST whose body is written piece by piece, each as one HTTP chunk,
// on a connection of its own.
type Upload struct {
	conn net.Conn
}

// Upload sends the head of the request. The caller must end with Reply or Break.
func (s *Server) Upload(path string) (*Upload, error) {
	host := strings.TrimPrefix(s.URL, "http://")
	conn, err := net.DialTimeout("tcp", host, Patience)
	if err != nil {
		return nil, err
	}
	u := &Upload{conn}
	return u, u.send(fmt.Sprintf("POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nTransfer-Encoding: chunked\r\n\r\n", path, host, s.Token))
}

func (u *Upload) send(data string) error {
	if err := u.conn.SetWriteDeadline(time.Now().Add(Patience)); err != nil {
		return err
	}
	_, err := io.WriteString(u.conn, data)
	return err
}

// Write sends one piece.
func (u *Upload) Write(piece string) error {
	if piece == "" {
		return nil // an empty chunk would end the body
	}
	return u.send(fmt.Sprintf("%x\r\n%s\r\n", len(piece), piece))
}

// Finish ends the body cleanly, and returns the reply.
func (u *Upload) Finish() (Reply, error) {
	_ = u.send("0\r\n\r\n") // the server may have answered and hung up already
	return u.Reply()
}

// Reply waits for the server's answer without ending the body.
func (u *Upload) Reply() (Reply, error) {
	defer u.Break()
	if err := u.conn.SetReadDeadline(time.Now().Add(Patience)); err != nil {
		return Reply{}, err
	}
	resp, err := http.ReadResponse(bufio.NewReader(u.conn), nil)
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return Reply{resp.StatusCode, resp.Header, string(body)}, err
}

// Break drops the connection. What was written still arrives, but no end does.
func (u *Upload) Break() { _ = u.conn.Close() }
