package httpio

import (
	"context"
	"os"
	"sync/atomic"
	"time"
)

// probeEvery is the pause between two measurements of the lag.
const probeEvery = 50 * time.Millisecond

// WatchLag returns a measure of how long bytes that have arrived wait to be read, until
// ctx ends. When the processors cannot keep up, that queue is in the kernel, where no
// count of requests or goroutines shows it. So a pipe takes its turn among the sockets.
func WatchLag(ctx context.Context) (lag func() time.Duration, err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	// sent is the time since began of the probe that is under way, or 0.
	var sent, took atomic.Int64
	waiting := func() int64 {
		if at := sent.Load(); at != 0 {
			return int64(time.Since(began)) - at
		}
		return 0
	}
	probe := time.AfterFunc(probeEvery, func() {
		sent.Store(int64(time.Since(began)))
		_, _ = w.Write([]byte{0}) // fails only once ctx has ended
	})
	context.AfterFunc(ctx, func() { _ = w.Close() })
	go func() {
		defer r.Close()
		for b := make([]byte, 1); ; probe.Reset(probeEvery) {
			if _, err := r.Read(b); err != nil {
				return
			}
			took.Store(waiting())
			sent.Store(0)
		}
	}()
	return func() time.Duration { return time.Duration(max(took.Load(), waiting())) }, nil
}
