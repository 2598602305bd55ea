package client

import (
	"context"
	"errors"
	"iter"
	"maps"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// pages yields the items that a list has under a name, following its cursors.
func pages[T any](ctx context.Context, c *Client, r request, name string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		r := r
		r.query = maps.Clone(r.query)
		for {
			var items []T
			var next string
			page, err := call[map[string]jsontext.Value](ctx, c, r)
			if err == nil {
				err = errors.Join(json.Unmarshal(page[name], &items), json.Unmarshal(page["next"], &next))
			}
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if r.query["after"] = next; next == "" {
				return
			}
		}
	}
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// pageSize leaves the size to the server unless n is above 0.
func pageSize(n int) string {
	if n <= 0 {
		return ""
	}
	return strconv.Itoa(n)
}
