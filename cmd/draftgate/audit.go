package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/adapters/client"
)

type exportCmd struct {
	remote
	Principal *string `help:"Only this principal's generations, and their actions." placeholder:"P"`
	Since     moment  `help:"Only generations opened since a time, or since a while ago such as 24h." placeholder:"TIME"`
	Until     moment  `help:"Only generations opened before it." placeholder:"TIME"`
}

// Validate keeps an unset variable from exporting everybody.
func (c *exportCmd) Validate() error {
	if c.Principal != nil && *c.Principal == "" {
		return errors.New("--principal is empty; leave it out to export every principal's records")
	}
	return nil
}

func (c *exportCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	out, shown := bufio.NewWriterSize(t.w, 64<<10), isTerminal(os.Stdout)
	bar := newProgress("exporting")
	defer bar.close()
	_, err := api.Export(ctx, client.Selection{Principal: *cmp.Or(c.Principal, new("")), Since: time.Time(c.Since), Until: time.Time(c.Until)}, func(line []byte, last uint64) error {
		if shown {
			t.linef("%s", string(bytes.TrimSpace(line)))
			return nil
		}
		bar.show(gjson.GetBytes(line, "seq").Uint(), last)
		_, err := out.Write(line) // byte for byte, or it would not verify
		return err
	})
	return cmp.Or(err, out.Flush())
}
