package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
)

// request describes one call of the API. An endpoint is a method of Client that
// hands one to call, or to send if the answer is not one JSON value:
//
//	func (c *Client) Cancel(ctx context.Context, id string) (generation.View, error) {
//		return call[generation.View](ctx, c, post("v1", "generations", id, "cancel"))
//	}
type request struct {
	method string
	// path holds the segments, each of which must be fit to be an id.
	path []string
	// query is sent without its empty values.
	query  map[string]string
	header http.Header
	// At most one of these is the body.
	json   any
	stream io.Reader
}

func get(path ...string) request  { return request{method: http.MethodGet, path: path} }
func post(path ...string) request { return request{method: http.MethodPost, path: path} }

// call sends r and decodes the answer.
func call[T any](ctx context.Context, c *Client, r request) (answer T, err error) {
	resp, err := c.send(ctx, r)
	if err != nil {
		return answer, err
	}
	defer resp.Body.Close()
	return answer, c.decode(ctx, resp, &answer)
}

// insist is call, repeated while the server is away or busy.
func insist[T any](ctx context.Context, c *Client, r request) (answer T, err error) {
	err = c.retry(ctx, func() (err error) {
		answer, err = call[T](ctx, c, r)
		return err
	})
	return answer, err
}

func (c *Client) decode(ctx context.Context, resp *http.Response, into any) error {
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return c.unreachable(ctx, err)
	}
	if json.Unmarshal(data, into) != nil {
		return c.foreign(resp)
	}
	return nil
}

// send returns a response only if its status means success. The caller closes it.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	req, err := c.build(ctx, r)
	if err != nil {
		return nil, err
	}
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	if resp.StatusCode/100 == 2 {
		return resp, nil
	}
	defer resp.Body.Close()
	var refusal struct {
		Error *domain.Error `json:"error"`
	}
	if json.UnmarshalRead(io.LimitReader(resp.Body, 1<<20), &refusal) != nil || refusal.Error == nil || refusal.Error.Code == "" {
		return nil, c.foreign(resp)
	}
	return nil, refusal.Error
}

func (c *Client) build(ctx context.Context, r request) (*http.Request, error) {
	for _, segment := range r.path {
		if err := domain.CheckID("the id", segment); err != nil {
			return nil, err
		}
	}
	query := url.Values{}
	for name, value := range r.query {
		if value != "" {
			query.Set(name, value)
		}
	}
	address := c.base.JoinPath(r.path...)
	address.RawQuery = query.Encode()

	body, header := r.stream, http.Header{"Authorization": {"Bearer " + c.token}}
	if r.json != nil {
		data, err := json.Marshal(r.json)
		if err != nil {
			return nil, domain.Errorf(domain.CodeInvalid, "the request cannot be written as JSON: %v", err)
		}
		body = bytes.NewReader(data)
		header.Set("Content-Type", "application/json")
	}
	req, err := http.NewRequestWithContext(ctx, r.method, address.String(), body)
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Header, header)
	maps.Copy(req.Header, r.header)
	return req, nil
}

// ErrUnreachable matches the error of a request that got no answer, or only part
// of one. The request may have taken effect.
var ErrUnreachable = errors.New("the server cannot be reached")

// brokenError is a *domain.Error that keeps its cause.
type brokenError struct {
	public *domain.Error
	cause  error
}

func (e brokenError) Error() string   { return e.public.Message }
func (e brokenError) Unwrap() []error { return []error{e.public, ErrUnreachable, e.cause} }

func (c *Client) unreachable(ctx context.Context, cause error) error {
	if failed, ok := errors.AsType[*url.Error](cause); ok {
		cause = failed.Err
	}
	message := fmt.Sprintf("no answer from %s: %v", c.base.Redacted(), cause)
	return cmp.Or(ctx.Err(), error(brokenError{&domain.Error{Code: domain.CodeUnavailable, Message: message}, cause}))
}

// foreign is the error for an answer that draftgate did not write, such as a proxy's.
func (c *Client) foreign(resp *http.Response) error {
	code := domain.CodeInternal
	switch resp.StatusCode {
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout, http.StatusTooManyRequests:
		code = domain.CodeUnavailable
	}
	return domain.Errorf(code, "the answer from %s (HTTP %d) is not one of draftgate's", c.base.Redacted(), resp.StatusCode)
}
