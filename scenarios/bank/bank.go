// Package bank is a mock of a tool with effects. It books every call that it is
// sent, however often it has seen the key, so any repeat shows as a second charge.
//
//	b := bank.New()
//	server := httptest.NewServer(b)
//	b.Next(bank.Transfers, bank.Fault{Book: true, Drop: true}) // lose one reply
//
// It refuses whatever is not signed with Secret. Its routes are:
//
//	POST /transfers     books a charge, and so does any other POST but these two:
//	POST /refunds       books a refund
//	POST /notices       takes a notice, and books nothing
//	GET  /status/{key}  succeeded if the key is booked, pending while its call is held, else failed
package bank

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// The routes, each named by the first segment of its path.
const (
	Transfers = "transfers"
	Refunds   = "refunds"
	Notices   = "notices"
	Status    = "status"
)

// Bank is an http.Handler.
type Bank struct {
	// Secret is what a caller must sign with: whsec_ and a key in base64.
	Secret string
	signer *standard.Webhook

	mu     sync.Mutex
	calls  []Call
	faults map[string][]Fault
	// receipts has the number of each key's first booking, and held its calls under way.
	receipts, held map[string]int
	booked         int
	released       chan struct{}
}

// Call is a signed request that has arrived.
type Call struct {
	Route string `json:"route"`
	// Key is its Idempotency-Key.
	Key  string         `json:"key"`
	Body jsontext.Value `json:"body,omitzero"`
	At   time.Time      `json:"at"`
	// From tells one connection from another.
	From        string `json:"from"`
	Traceparent string `json:"traceparent,omitzero"`
	Booked      bool   `json:"booked"`
}

// Fault replaces the handling of a call. Its steps come in the order of the fields.
type Fault struct {
	// Book lets the effect happen.
	Book bool
	// Hold waits until Release, or until the caller gives up.
	Hold bool
	// Drop closes the connection without a reply.
	Drop bool
	// Status and Body are the reply, in place of the usual one. A redirect points
	// to the route itself.
	Status int
	Body   string

	// Always makes the fault last until Mend.
	Always bool
}

// New makes a bank with a secret of its own.
func New() *Bank {
	key := []byte(rand.Text())
	signer, _ := standard.NewWebhookRaw(key) // only an empty key is refused
	return &Bank{
		Secret: "whsec_" + base64.StdEncoding.EncodeToString(key), signer: signer,
		faults: map[string][]Fault{}, receipts: map[string]int{}, held: map[string]int{}, released: make(chan struct{}),
	}
}

// Next queues a fault for one call to a route.
func (b *Bank) Next(route string, f Fault) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.faults[route] = append(b.faults[route], f)
}

// Mend drops a route's faults.
func (b *Bank) Mend(route string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.faults, route)
}

// Release lets the calls go on that are held now.
func (b *Bank) Release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	close(b.released)
	b.released = make(chan struct{})
}

// Calls lists what has arrived on a route, in order.
func (b *Bank) Calls(route string) []Call {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.calls), func(c Call) bool { return c.Route != route })
}

// Booked lists the calls to a route that had an effect.
func (b *Bank) Booked(route string) []Call {
	return slices.DeleteFunc(b.Calls(route), func(c Call) bool { return !c.Booked })
}

func (b *Bank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || b.signer.Verify(body, r.Header) != nil {
		http.Error(w, "the signature is not valid", http.StatusUnauthorized)
		return
	}
	route, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	call := Call{Route: route, Key: r.Header.Get("Idempotency-Key"), At: time.Now(), From: r.RemoteAddr, Traceparent: r.Header.Get("Traceparent")}
	if len(body) > 0 {
		call.Body = body
	}
	f, reply, released := b.take(call, rest)
	if f.Hold {
		select {
		case <-released:
		case <-r.Context().Done():
		}
		b.mu.Lock()
		b.held[call.Key]--
		b.mu.Unlock()
	}
	if f.Drop {
		panic(http.ErrAbortHandler)
	}
	if f.Status != 0 {
		w.Header().Set("Location", r.URL.Path)
		w.WriteHeader(f.Status)
		reply = f.Body
	}
	_, _ = io.WriteString(w, reply) // the caller has gone
}

// take records a call, and returns its fault and its usual reply.
func (b *Bank) take(call Call, rest string) (f Fault, reply string, released <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f = Fault{Book: true}
	if queue := b.faults[call.Route]; len(queue) > 0 {
		if f = queue[0]; !f.Always {
			b.faults[call.Route] = queue[1:]
		}
	}
	switch {
	case call.Route == Status:
		reply = b.status(rest)
	case call.Route != Notices && f.Book:
		b.booked++
		if call.Booked, reply = true, receipt(b.booked); b.receipts[call.Key] == 0 {
			b.receipts[call.Key] = b.booked
		}
	}
	if f.Hold {
		b.held[call.Key]++
	}
	b.calls = append(b.calls, call)
	return f, reply, b.released
}

func (b *Bank) status(key string) string {
	switch {
	case b.receipts[key] > 0:
		return `{"status":"succeeded","result":` + receipt(b.receipts[key]) + "}"
	case b.held[key] > 0:
		return `{"status":"pending"}`
	}
	return `{"status":"failed"}`
}

func receipt(number int) string { return fmt.Sprintf(`{"receipt":"R-%d"}`, number) }
