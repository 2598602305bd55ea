package main

import (
	"cmp"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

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
