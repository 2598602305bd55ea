package httpapi

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/draftgate/draftgate/adapters/access"
	"github.com/draftgate/draftgate/domain"
)

// admit finds the caller and the generation, and refuses a caller whom the route is not for.
func (a *API) admit(c *call, route route) (err error) {
	if route.who.Anyone {
		return nil
	}
	if c.caller, err = a.identify(c.r); err != nil {
		return err
	}
	// URLs end up in logs and histories, so only a view token is good in one.
	if !c.caller.IsView() && access.Token(c.r) == "" {
		return domain.Errorf(domain.CodeUnauthorized, "?token= takes only a view token; send a key in the Authorization header")
	}
	if err := route.who.Admit(c.caller); err != nil {
		return err
	}
	c.key = domain.Key{Workspace: c.caller.Workspace, ID: c.r.PathValue("id")}
	ofGeneration := strings.Contains(route.pattern, "/generations/{id}")
	if ofGeneration {
		if err := domain.CheckID("the id", c.key.ID); err != nil {
			return err
		}
	}
	switch session := c.caller.Session; {
	case !c.caller.IsView(), route.pattern == meRoute:
		return nil
	case ofGeneration && session != "":
		state, err := a.Engine.State(c.r.Context(), c.key)
		if err != nil && !domain.Is(err, domain.CodeNotFound) {
			return err
		} else if err == nil && state.Open.Session == session {
			return nil
		}
	case ofGeneration && c.caller.Viewing == c.key.ID, session != "" && session == c.r.PathValue("session"):
		return nil
	}
	return c.caller.OutOfScope()
}

func (a *API) identify(r *http.Request) (access.Caller, error) {
	token := access.Token(r)
	if token == "" {
		query := r.URL.Query()
		token = cmp.Or(query.Get("token"), query.Get("key")) // the gateway takes the latter, as Gemini does
	}
	return a.Keys.Identify(token, time.Now())
}

// accessEnded says why, if the request's key was revoked or its token has expired.
func accessEnded(ctx context.Context) error {
	if cause := context.Cause(ctx); cause != nil && domain.Is(cause, domain.CodeUnauthorized) {
		return cause
	}
	return nil
}

// Guard goes around all routes, the gateway's too. It answers for CORS, and ends a
// request when its caller's access does.
func (a *API) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.answerCORS(w, r) {
			return
		}
		caller, err := a.identify(r)
		if err != nil { // for the route to refuse, unless it needs no key
			next.ServeHTTP(w, r)
			return
		}
		ctx, release := caller.Bind(r.Context())
		defer release()
		r = r.WithContext(ctx)
		body := &watchedBody{ReadCloser: r.Body}
		body.ended.Store(r.ContentLength == 0)
		r.Body = body
		cut := make(chan struct{})
		spare := context.AfterFunc(ctx, func() {
			defer close(cut)
			if accessEnded(ctx) != nil {
				// A context frees no handler that waits for a silent or stalled client.
				control := http.NewResponseController(w)
				_ = control.SetWriteDeadline(time.Now().Add(lastWords))
				// Past the body, a failed read would cancel the connection's next request too.
				if !body.ended.Load() {
					_ = control.SetReadDeadline(time.Now())
				}
			}
		})
		defer func() {
			if !spare() {
				<-cut
			}
		}()
		next.ServeHTTP(w, r)
	})
}

// watchedBody knows whether it has been read to its end.
type watchedBody struct {
	io.ReadCloser
	ended atomic.Bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		b.ended.Store(true)
	}
	return n, err
}

// lastWords is how long a caller whose access has ended may take to read why.
const lastWords = time.Second
