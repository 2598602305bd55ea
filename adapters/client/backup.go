package client

import (
	"context"
	"io"
	"strconv"
)

// Backup returns the bytes of a backup, which the caller closes, and the sequence number
// that the ledger had reached when it began. Package backup tells whether they are whole.
func (c *Client) Backup(ctx context.Context) (file io.ReadCloser, last uint64, err error) {
	resp, err := c.send(ctx, get("v1", "backup"))
	if err != nil {
		return nil, 0, err
	}
	if last, err = strconv.ParseUint(resp.Header.Get("Draftgate-Last-Seq"), 10, 64); err != nil {
		defer resp.Body.Close()
		return nil, 0, c.foreign(resp)
	}
	return resp.Body, last, nil
}
