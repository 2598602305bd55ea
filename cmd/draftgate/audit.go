package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/adapters/client"
)

type auditCommands struct {
	Export     exportCmd     `cmd:"" help:"Write records to standard output, one a line."`
	Checkpoint checkpointCmd `cmd:"" help:"Verify, and print a hash of the history so far to keep elsewhere."`
}

type exportCmd struct {
	remote
	Principal string `help:"Only this principal's generations, and their actions." placeholder:"P"`
	Since     moment `help:"Only generations opened since a time, or since a while ago such as 24h." placeholder:"TIME"`
	Until     moment `help:"Only generations opened before it." placeholder:"TIME"`
}

func (c *exportCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	out, shown := bufio.NewWriterSize(t.w, 64<<10), isTerminal(os.Stdout)
	bar := newProgress("exporting")
	defer bar.close()
	_, err := api.Export(ctx, client.Selection{Principal: c.Principal, Since: time.Time(c.Since), Until: time.Time(c.Until)}, func(line []byte, last uint64) error {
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

// progress is a bar on standard error, if that is a terminal and the run is long.
type progress struct {
	w     io.Writer
	what  string
	began time.Time
	bar   *progressbar.ProgressBar
}

func newProgress(what string) *progress {
	p := &progress{what: what, began: time.Now()}
	if isTerminal(os.Stderr) {
		p.w = os.Stderr
	}
	return p
}

// show takes the latest record and the last, or 0 if that is not known.
func (p *progress) show(seq, last uint64) {
	if p.w == nil || time.Since(p.began) < 500*time.Millisecond {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(cmp.Or(int64(last), -1), progressbar.OptionSetWriter(p.w), progressbar.OptionSetDescription(p.what),
			progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set64(int64(min(seq, cmp.Or(last, seq)))) // the work goes on without it
}

func (p *progress) close() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
