package client

import (
	"bufio"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"strconv"

	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Batch is a stretch of the committed feed.
type Batch struct {
	Records []generation.Record `json:"records"`
	// Next is the cursor that follows the records. Store it with their effects.
	Next string `json:"next"`
}

// Consume yields the committed feed in order, from the cursor after ("" for its
// start), and waits for more, also across a restart of the server. No batch is
// empty. An error is the last thing yielded.
func (c *Client) Consume(ctx context.Context, after string) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		r := get("v1", "committed")
		r.query = map[string]string{"after": after, "wait": longPoll}
		for {
			batch, err := insist[Batch](ctx, c, r)
			if err != nil {
				yield(Batch{}, err)
				return
			}
			if len(batch.Records) > 0 && !yield(batch, nil) {
				return
			}
			r.query["after"] = batch.Next
		}
	}
}

// Records returns one generation's records, byte for byte as the ledger has them.
func (c *Client) Records(ctx context.Context, id string) ([]ledger.Entry, error) {
	return c.chain(ctx, get("v1", "generations", id, "records"))
}

func (c *Client) chain(ctx context.Context, r request) (entries []ledger.Entry, err error) {
	resp, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	err = c.readEntries(ctx, resp, func(e ledger.Entry) { entries = append(entries, e) })
	return entries, err
}

// Ledger hands every record to each, in order. It returns the sequence number that
// the ledger had reached when the read began, by which a missing tail shows.
func (c *Client) Ledger(ctx context.Context, each func(ledger.Entry)) (last uint64, err error) {
	resp, last, err := c.download(ctx, get("v1", "ledger"))
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	return last, c.readEntries(ctx, resp, each)
}

func (c *Client) readEntries(ctx context.Context, resp *http.Response, each func(ledger.Entry)) error {
	return c.readLines(ctx, resp, func(line []byte) error {
		entry, err := ledger.ParseLine(line)
		if err != nil {
			return c.foreign(resp)
		}
		each(entry)
		return nil
	})
}

func (c *Client) readLines(ctx context.Context, resp *http.Response, each func([]byte) error) error {
	for lines := bufio.NewReader(resp.Body); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return nil
		} else if err != nil {
			return c.unreachable(ctx, err)
		}
		if err := each(line); err != nil {
			return err
		}
	}
}

// download is send for an answer that is read from the ledger, and says how far that reached.
func (c *Client) download(ctx context.Context, r request) (resp *http.Response, last uint64, err error) {
	if resp, err = c.send(ctx, r); err != nil {
		return nil, 0, err
	}
	if last, err = strconv.ParseUint(resp.Header.Get("Draftgate-Last-Seq"), 10, 64); err != nil {
		defer resp.Body.Close()
		return nil, 0, c.foreign(resp)
	}
	return resp, last, nil
}
