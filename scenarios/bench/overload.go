package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// The server gets one core, so that this program can outrun it.
func init() {
	const about = "ten times the generations that one core carries, for 20 seconds"
	registerLong("overload/events", about, func(b *bench) error { return overload(b, "", (*flood).overHTTP) })
	registerLong("overload/gateway", about, func(b *bench) error { return overload(b, "", (*flood).overGateway) })
	registerLong("overload/burst", "10,000 opens at once, of which none may be refused", burst)
	// NATS producers are refused only once the inbox is nearly full.
	registerLong("overload/nats", about, func(b *bench) error { return overload(b, "limits: {inbox: 64MiB}", (*flood).overNATS) })
}

const (
	floodFor = 20 * time.Second
	// mostInFlight is more than the server queues, and needs as many open files.
	mostInFlight = 15_000
)

var errRefused = errors.New("refused")

type flood struct {
	*bench
	client *leanClient
	nc     *rig.NATS
	answer *generation
	body   []byte
	// send returns nil for work that was taken, and errRefused for a proper refusal.
	send     func(*flood, *generation) error
	next     atomic.Int64
	accepted atomic.Int64
}

func (f *flood) post(path string, body []byte) (rig.Reply, error) {
	reply, err := f.client.post(path, body)
	if reply.Status == http.StatusTooManyRequests || reply.Status == http.StatusServiceUnavailable {
		err = errRefused
	}
	return reply, err
}

func (f *flood) overHTTP(g *generation) error {
	view, err := f.post(g.path()+"/events", f.body)
	if err != nil {
		return err
	}
	return g.check("the result", view.Get("state").Str, view.Get("result.text").Str)
}

func (f *flood) overGateway(*generation) error {
	reply, err := f.post(chatRoute, []byte(chatRequest("Hello")))
	if err != nil {
		return err
	}
	return wholeChat(reply)
}

func (f *flood) overNATS(g *generation) error {
	_, err := f.nc.JS.Publish(context.Background(), rig.Subject("in", g.id), f.body)
	if _, refused := errors.AsType[*jetstream.APIError](err); refused {
		return errRefused
	}
	return err
}

func (f *flood) one() error {
	g := *f.answer
	g.id = fmt.Sprint("g", f.next.Add(1))
	err := f.send(f, &g)
	if err == nil {
		f.accepted.Add(1)
	}
	return err
}

// finished waits until all that was accepted is committed. The feed has nothing else.
func (f *flood) finished(cursor *string, seen *int64) error {
	for *seen < f.accepted.Load() {
		page, err := f.server.Call("GET", "/v1/committed?limit=1000&wait=20s&after="+*cursor, "")
		if err != nil {
			return err
		} else if page.Get("records.#").Int() == 0 {
			return fmt.Errorf("%d generations were accepted, and only %d committed", f.accepted.Load(), *seen)
		}
		*cursor, *seen = page.Get("next").Str, *seen+page.Get("records.#").Int()
	}
	return nil
}

func overload(b *bench, limits string, send func(*flood, *generation) error) (err error) {
	f := &flood{bench: b, answer: generations(1, 200)[0], send: send}
	f.body = []byte(rig.Lines(f.answer.events...))
	provider, yaml, err := startProvider(b.dir, f.answer)
	if err != nil {
		return err
	}
	defer provider.Close()
	if b.server, err = rig.New(b.dir, yaml+limits); err != nil {
		return err
	}
	b.server.Binary, b.server.Env = b.binary, []string{"GOMAXPROCS=1"}
	if err := b.server.Start(); err != nil {
		return err
	}
	if f.nc, err = b.server.Connect(); err != nil {
		return err
	}
	f.client = &leanClient{host: strings.TrimPrefix(b.server.URL, "http://"), token: b.server.Token}
	defer f.client.close()

	var cursor string
	var committed int64
	count := b.scaled(2000)
	calm, wall, err := b.timed(func() error {
		return cmp.Or(each(count, func(int) error { return f.one() }), f.finished(&cursor, &committed))
	})
	if err != nil {
		return err
	}
	capacity := float64(count) / wall.Seconds()
	b.report(capacity, "/s carried")
	b.report(microsEach(calm, count), "µs CPU each")

	var cpu time.Duration
	own, wall, err := timed([]int{os.Getpid()}, func() (err error) {
		cpu, _, err = b.timed(func() error { return f.pour(capacity, time.Duration(float64(floodFor)*b.scale)) })
		return err
	})
	if err != nil {
		return err
	}
	b.report(microsEach(cpu, max(1, int(f.next.Load())-count)), "µs CPU/offer")
	b.report(100*cpu.Seconds()/wall.Seconds(), "% CPU server")
	b.report(100*own.Seconds()/wall.Seconds(), "% CPU load tool")
	b.report(float64(f.client.dialed.Load()), "connections")
	began := time.Now()
	if err := cmp.Or(f.finished(&cursor, &committed), rig.Eventually(f.one)); err != nil {
		return err
	}
	b.report(time.Since(began).Seconds(), "s to recover")
	return nil
}

func burst(b *bench) error {
	if _, err := b.serve(""); err != nil {
		return err
	}
	var opens errgroup.Group
	count, began := b.scaled(10_000), time.Now()
	for range count {
		opens.Go(func() error { _, err := b.server.Call("POST", "/v1/generations", "{}"); return err })
	}
	err := opens.Wait()
	b.report(float64(count)/time.Since(began).Seconds(), "opens/s")
	return err
}

// pour offers ten times the capacity, whether or not earlier requests are answered.
func (f *flood) pour(capacity float64, length time.Duration) error {
	var mu sync.Mutex
	var refusals []time.Duration
	var failure error
	var running sync.WaitGroup
	slots := make(chan struct{}, mostInFlight)
	offer := func() {
		began := time.Now()
		err := f.one()
		<-slots
		mu.Lock()
		defer mu.Unlock()
		if errors.Is(err, errRefused) {
			refusals = append(refusals, time.Since(began))
		} else {
			failure = cmp.Or(failure, err)
		}
	}
	offered, peak, before, began := 0, 0, f.accepted.Load(), time.Now()
	for ; time.Since(began) < length; time.Sleep(5 * time.Millisecond) {
		for due := 10 * capacity * time.Since(began).Seconds(); float64(offered) < due && len(slots) < cap(slots); offered++ {
			slots <- struct{}{}
			running.Go(offer)
		}
		resident, _ := residentBytes(f.server.PID()) // the requests tell of a server that has died
		peak = max(peak, resident)
	}
	running.Wait()
	slices.Sort(refusals)
	f.report(float64(offered)/length.Seconds()/capacity, "x offered")
	f.report(float64(f.accepted.Load()-before)/time.Since(began).Seconds(), "/s accepted")
	f.report(100*float64(len(refusals))/float64(max(offered, 1)), "% refused")
	if len(refusals) > 0 {
		f.report(refusals[len(refusals)/2].Seconds()*1000, "ms p50 to refuse")
		f.report(refusals[len(refusals)*99/100].Seconds()*1000, "ms p99")
	}
	f.report(float64(peak)/(1<<20), "MiB at most")
	return failure
}
