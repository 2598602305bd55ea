package client

import (
	"context"
	"time"

	"github.com/draftgate/draftgate/domain/ledger"
)

// Selection picks generations for an export. Its zero fields pick all.
type Selection struct {
	Principal    string
	Since, Until time.Time
}

// Export hands each line of an audit export to each, with the sequence number that the
// ledger had reached when it began, which it also returns.
func (c *Client) Export(ctx context.Context, s Selection, each func(line []byte, last uint64) error) (last uint64, err error) {
	r := get("v1", "audit", "export")
	r.query = map[string]string{"principal": s.Principal, "since": moment(s.Since), "until": moment(s.Until)}
	resp, last, err := c.download(ctx, r)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	return last, c.readLines(ctx, resp, func(line []byte) error { return each(line, last) })
}

// RegisterRecords returns the records of the register that holds an action, byte for
// byte as the ledger has them.
func (c *Client) RegisterRecords(ctx context.Context, action string) ([]ledger.Entry, error) {
	return c.chain(ctx, get("v1", "actions", action, "records"))
}
