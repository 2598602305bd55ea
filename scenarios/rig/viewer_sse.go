package rig

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Watch follows a generation's draft over SSE.
func (s *Server) Watch(id string) (*Viewer, error) {
	return s.WatchPath("/v1/generations/"+id+"/draft", Seen{})
}

// WatchPath follows the draft at a path, for a viewer who has seen some already.
// SSE loses and repeats nothing, so a frame that does not fit is a fault.
func (s *Server) WatchPath(path string, seen Seen, headers ...string) (*Viewer, error) {
	v := &Viewer{seen: seen}
	v.connect = func(ctx context.Context) (func() error, error) {
		headers := slices.Clone(headers)
		if cursor := v.Seen().Cursor; cursor > 0 {
			headers = append(headers, "Last-Event-ID: "+strconv.Itoa(cursor))
		}
		resp, err := s.Request(ctx, "GET", path, nil, headers...) //nolint:bodyclose // the loop below closes it
		if err != nil {
			return nil, err
		}
		if resp.StatusCode != http.StatusOK {
			defer resp.Body.Close()
			body, _ := io.ReadAll(resp.Body)
			return nil, fmt.Errorf("watching: %d %s", resp.StatusCode, body)
		}
		return func() error {
			defer resp.Body.Close()
			return v.readEvents(bufio.NewReaderSize(resp.Body, 1024))
		}, nil
	}
	return v, v.Resume()
}

func (v *Viewer) readEvents(body *bufio.Reader) (fault error) {
	fields := map[string]string{}
	for fault == nil {
		line, err := body.ReadString('\n')
		if errors.Is(err, io.EOF) && (line != "" || len(fields) > 0) {
			return errors.New("the response ended inside an event")
		} else if err != nil {
			v.update(func(s *Seen) { s.Broken = !errors.Is(err, io.EOF) })
			return nil
		}
		switch name, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), ":"); {
		case line[0] == ':' && len(fields) > 0:
			return errors.New("a heartbeat came inside an event")
		case line[0] == ':':
			v.update(func(s *Seen) { s.Heartbeats++ })
		case name != "":
			fields[name] = strings.TrimPrefix(value, " ")
		default:
			v.update(func(s *Seen) { fault = s.applyEvent(fields) })
			clear(fields)
		}
	}
	return fault
}

func (s *Seen) applyEvent(fields map[string]string) error {
	data := fields["data"]
	if id, ok := fields["id"]; ok != gjson.Get(data, "to").Exists() || id != gjson.Get(data, "to").Raw {
		return fmt.Errorf("the id %q came with %.300s", id, data)
	}
	if data == "" {
		return nil
	}
	if fields["event"] != gjson.Get(data, "type").Str {
		return fmt.Errorf("the event %q came with %.300s", fields["event"], data)
	}
	return s.Apply(data)
}
