package gateway

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/upstream"
	"github.com/draftgate/draftgate/domain"
)

// position is how far a background response has been read.
type position struct {
	sequence int64
	known    bool
}

func (p *position) note(frame *dialect.Frame) {
	if n := gjson.GetBytes(frame.Data, "sequence_number"); n.Exists() && frame.Role&dialect.Cut == 0 {
		p.sequence, p.known = max(p.sequence, n.Int()), true
	}
}

// maxResumes is how often in a row resuming may bring nothing new.
const maxResumes = 5

// resume reads on in a background response whose stream has dropped. It is the
// same answer, so this is the one case in which two bodies are joined.
func (x *exchange) resume(u upstream.Upstream, frames *dialect.Reader, place *position) *domain.Fault {
	id := frames.End().ProviderID
	if domain.CheckID("", id) != nil || !place.known {
		return nil
	}
	path := strings.TrimSuffix(x.r.URL.Path, "/") + "/" + id
	defer func() {
		if !frames.End().Signalled() {
			go x.callOff(u, path)
		}
	}()
	for tries := 0; tries < maxResumes && !frames.End().Signalled(); tries++ {
		x.stream.flush()
		select {
		case <-x.relay.Stopped():
			return nil
		case <-x.ctx.Done():
			return nil
		case <-time.After(time.Duration(tries*tries) * 100 * time.Millisecond):
		}
		query, before := x.query(), *place
		query.Set("stream", "true")
		query.Set("starting_after", strconv.FormatInt(place.sequence, 10))
		resp, err := x.ask(x.ctx, u, http.MethodGet, path, query, "")
		if err != nil {
			continue
		}
		var fault *domain.Fault
		if resp.StatusCode == http.StatusOK {
			frames.Resume(x.watch(resp.Body))
			fault = x.relayFrames(frames, place)
		}
		if _ = resp.Body.Close(); fault != nil || resp.StatusCode != http.StatusOK && !worthAnother(resp.StatusCode) {
			return fault
		} else if *place != before {
			tries = -1
		}
	}
	return nil
}

// callOff cancels a background response, which a closed connection does not stop.
func (x *exchange) callOff(u upstream.Upstream, path string) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if resp, err := x.ask(ctx, u, http.MethodPost, path+"/cancel", x.query(), ""); err == nil {
		_ = resp.Body.Close()
	}
}
