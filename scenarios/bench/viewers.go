package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/scenarios/rig"
)

func init() {
	register("viewers", "1,000 SSE viewers of one draft, one of them stalled: how far the others are behind 50 deltas a second", viewers)
}

// A delta ends where the guard holds nothing back, so its lag is that of the fan-out.
const (
	viewedDelta = "Your order has shipped.\n"
	viewedPause = 20 * time.Millisecond
)

// ballast is more than a connection's buffers take once it is escaped, so the write to a
// viewer who does not read it never ends.
var ballast = strings.Repeat("\x01", 5<<18) + "\n"

func viewers(b *bench) error {
	if _, err := b.serve(""); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*rig.Patience)
	defer cancel()
	g := &generation{id: "g"}
	if _, err := b.server.Call("POST", g.path()+"/events", rig.Lines(rig.Open("{}"), rig.Delta(1, ballast))); err != nil {
		return err
	}
	stalled, err := b.server.Request(ctx, "GET", g.path()+"/draft", nil)
	if err != nil {
		return err
	}
	defer stalled.Body.Close()

	deltas := max(b.scaled(250), 10)
	arrivals, faults := make([][]time.Time, b.scaled(999)), make([]error, b.scaled(999))
	var reading sync.WaitGroup
	for i := range arrivals {
		resp, err := b.server.Request(ctx, "GET", fmt.Sprint(g.path(), "/draft?from=", len(ballast)), nil)
		if err != nil {
			return err
		}
		reading.Go(func() {
			defer resp.Body.Close()
			arrivals[i], faults[i] = timeArrivals(bufio.NewScanner(resp.Body), deltas)
		})
	}

	var chunks []string
	for i := range deltas {
		chunks = append(chunks, rig.Lines(rig.Delta(i+2, viewedDelta)))
	}
	// Incomplete, since a result with the ballast in it is of no interest.
	chunks = append(chunks, fmt.Sprintf(`{"seq":%d,"type":"end","status":"incomplete","reason":"length"}`+"\n", deltas+2))
	send, err := upload(b.server, g.path()+"/events", chunks)
	sent, began := make([]time.Time, len(chunks)), time.Now()
	for i := 0; i < len(chunks) && err == nil; i++ {
		time.Sleep(time.Until(began.Add(viewedPause * time.Duration(i))))
		sent[i] = time.Now()
		err = send(i + 1)
	}
	if err != nil {
		return err
	}
	reading.Wait()

	var lags []float64
	for _, viewer := range arrivals {
		for i, at := range viewer {
			lags = append(lags, at.Sub(sent[i]).Seconds()*1000)
		}
	}
	if err := cmp.Or(faults...); err != nil {
		return err
	}
	slices.Sort(lags)
	b.report(lags[len(lags)-1], "ms at worst")
	b.report(lags[len(lags)*99/100], "ms p99")
	b.report(lags[len(lags)/2], "ms median")
	return nil
}

// timeArrivals returns when the last byte of each delta came.
func timeArrivals(lines *bufio.Scanner, deltas int) (arrivals []time.Time, err error) {
	var text strings.Builder
	for lines.Scan() {
		if frame, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
			text.WriteString(gjson.Get(frame, "parts.0.text").Str)
			for len(arrivals) < text.Len()/len(viewedDelta) {
				arrivals = append(arrivals, time.Now())
			}
		}
	}
	if text.String() != strings.Repeat(viewedDelta, deltas) {
		return nil, errors.Join(fmt.Errorf("a viewer got %.200q", text.String()), lines.Err())
	}
	return arrivals, nil
}
