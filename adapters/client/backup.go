package client

import (
	"context"
	"io"
)

// Backup returns the bytes of a backup, which the caller closes, and the sequence number
// that the ledger had reached when it began. Package backup tells whether they are whole.
func (c *Client) Backup(ctx context.Context) (file io.ReadCloser, last uint64, err error) {
	resp, last, err := c.download(ctx, get("v1", "backup"))
	if err != nil {
		return nil, 0, err
	}
	return resp.Body, last, nil
}
