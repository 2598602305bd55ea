package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// The peers get the same events at the same pace as draftgate, from the same loop.

// peerClient gives up on a peer that hangs.
var peerClient = &http.Client{Timeout: 2 * rig.Patience, Transport: &http.Transport{MaxIdleConnsPerHost: clients}}

func durableStreams(b *bench) (transport, error) {
	p, err := b.node(func(port string) []string { return []string{"durable-streams.js", port, b.dir} })
	if err != nil {
		return transport{}, err
	}
	return transport{pids: []int{p.PID}, open: func(g *generation) (c channel, err error) {
		url := "http://" + p.Addr + "/" + g.id
		if err = tell("PUT", url, nil); err != nil {
			return c, err
		}
		c.send = batched(g, func(batch []string) error {
			if len(batch) == 0 {
				return tell("POST", url, nil, "Stream-Closed")
			}
			return tell("POST", url, strings.NewReader("["+strings.Join(batch, ",")+"]"))
		})
		c.viewed, err = followPeer(g, url+"?offset=-1&live=sse")
		return c, err
	}}, nil
}

func resumableStream(b *bench) (transport, error) {
	redis, err := b.launch(func(port string) *exec.Cmd {
		return exec.Command("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", b.dir)
	})
	if err != nil {
		return transport{}, err
	}
	p, err := b.node(func(port string) []string { return []string{"resumable-stream.js", port} }, "REDIS_URL=redis://"+redis.Addr)
	if err != nil {
		return transport{}, err
	}
	return transport{pids: []int{p.PID, redis.PID}, open: func(g *generation) (c channel, err error) {
		// An upload needs no more of a server than its address.
		if c.send, err = upload(&rig.Server{URL: "http://" + p.Addr}, "/"+g.id, g.lines()); err != nil {
			return c, err
		}
		// The stream exists some time after the head of the POST has come.
		return c, rig.Eventually(func() (err error) {
			c.viewed, err = followPeer(g, "http://"+p.Addr+"/"+g.id)
			return err
		})
	}}, nil
}

// ask sets each of flags, which are headers, to true.
func ask(method, url string, body io.Reader, flags ...string) (io.ReadCloser, error) {
	req, err := http.NewRequest(method, url, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	for _, flag := range flags {
		req.Header.Set(flag, "true")
	}
	resp, err := peerClient.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 != 2 {
		return nil, errors.Join(fmt.Errorf("%s %s: %s", method, url, resp.Status), resp.Body.Close())
	}
	return resp.Body, nil
}

func tell(method, url string, body io.Reader, flags ...string) error {
	reply, err := ask(method, url, body, flags...)
	if err != nil {
		return err
	}
	return reply.Close()
}

// followPeer reads SSE whose data is an event or a list of them. The function that
// it returns waits for the end event, and checks the text.
func followPeer(g *generation, url string) (viewed func() error, err error) {
	body, err := ask("GET", url, nil)
	if err != nil {
		return nil, err
	}
	done := make(chan error, 1)
	go func() {
		defer body.Close()
		var text strings.Builder
		lines := bufio.NewScanner(body)
		for lines.Buffer(nil, 1<<24); lines.Scan(); {
			data, ok := strings.CutPrefix(lines.Text(), "data:")
			if !ok {
				continue
			}
			for _, event := range gjson.Parse(data).Array() {
				if text.WriteString(event.Get("text").Str); event.Get("type").Str == "end" {
					done <- g.check("the peer's copy", "committed", text.String())
					return
				}
			}
		}
		done <- errors.Join(fmt.Errorf("%s stopped before its end", url), lines.Err())
	}()
	return func() error { return <-done }, nil
}
