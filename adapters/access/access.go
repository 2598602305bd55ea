// Package access decides who is calling, the holder of a key or of a view token,
// and for how long that holds.
package access

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/catalog"
)

// Caller is whoever presented a token. For a view token, Key has the name and the
// workspace of the key that made it, and no roles.
type Caller struct {
	Key
	// Viewing or Session is set for a view token: what it may watch and cancel.
	Viewing, Session string
	// Expires is zero for a key.
	Expires time.Time

	entry *entry
	nonce string
}

// Grant is a key with its token.
type Grant struct {
	Key
	Token string
}

// Hash is how a token is stored.
func Hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Keys checks and makes tokens. It is safe for concurrent use.
type Keys struct {
	adminHash string
	viewKey   []byte

	replacing sync.Mutex
	ring      atomic.Pointer[ring]
}

// ring is the keys that are good at one time.
type ring struct {
	byHash map[string]*entry
	byRef  map[catalog.Ref]*entry
}

type entry struct {
	Key
	hash string
	// granted ends when the key is revoked or its roles change, and unchanged also
	// when its policy does.
	granted, unchanged lease
}

type lease struct {
	ctx context.Context
	end context.CancelFunc
}

func newLease(parent context.Context) lease {
	ctx, end := context.WithCancel(parent)
	return lease{ctx, end}
}

// Own is the server's own key.
var Own = Key{Name: catalog.AdminName, Workspace: domain.DefaultWorkspace, Roles: []Role{Admin}}

// New takes the admin key, and the secret with which view tokens are signed.
func New(adminToken, viewSecret string) *Keys {
	k := &Keys{adminHash: Hash(adminToken), viewKey: []byte(viewSecret)}
	k.ring.Store(&ring{})
	k.Replace(nil)
	return k
}

// IsOwn reports whether a token is that of the server's own key.
func (k *Keys) IsOwn(token string) bool { return Hash(token) == k.adminHash }

// Replace sets the keys beside the server's own, by the Hash of their tokens. What
// was opened with a key that has gone, or has other roles now, is ended.
func (k *Keys) Replace(byHash map[string]Key) {
	k.replacing.Lock()
	defer k.replacing.Unlock()
	old, next := k.ring.Load(), &ring{map[string]*entry{}, map[catalog.Ref]*entry{}}
	add := func(hash string, key Key) {
		e := &entry{Key: key, hash: hash}
		if was := old.byHash[hash]; was == nil || was.Ref() != key.Ref() || !slices.Equal(was.Roles, key.Roles) {
			e.granted = newLease(context.Background())
		} else if e.granted = was.granted; was.Policy == key.Policy {
			e.unchanged = was.unchanged
		}
		if e.unchanged.ctx == nil {
			e.unchanged = newLease(e.granted.ctx)
		}
		next.byHash[hash], next.byRef[key.Ref()] = e, e
	}
	for hash, key := range byHash {
		add(hash, key)
	}
	add(k.adminHash, Own)
	k.ring.Store(next)
	for hash, was := range old.byHash {
		if e := next.byHash[hash]; e == nil || e.granted.ctx != was.granted.ctx {
			was.granted.end()
		} else if e.unchanged.ctx != was.unchanged.ctx {
			was.unchanged.end()
		}
	}
}

// Token returns the key in a request's headers, wherever an SDK puts it.
func Token(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"))
}

// Identify returns the caller, or an error with CodeUnauthorized.
func (k *Keys) Identify(token string, now time.Time) (Caller, error) {
	if token == "" {
		return Caller{}, domain.Errorf(domain.CodeUnauthorized, "a key is needed: send it as Authorization: Bearer TOKEN")
	}
	if e := k.ring.Load().byHash[Hash(token)]; e != nil {
		return Caller{Key: e.Key, entry: e}, nil
	}
	if strings.HasPrefix(token, viewPrefix) {
		return k.identifyView(token, now)
	}
	return Caller{}, domain.Errorf(domain.CodeUnauthorized, "the key is not one of this server's, or it has been revoked; an admin can make one with `draftgate key create`")
}

var errRevoked = domain.Errorf(domain.CodeUnauthorized, "the key was revoked or changed during the request")

// Bind returns a context that also ends with the caller's access. Its cause is then
// an error with CodeUnauthorized.
func (c Caller) Bind(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	unwatch, untime := context.AfterFunc(c.entry.granted.ctx, func() { cancel(errRevoked) }), func() bool { return false }
	if !c.Expires.IsZero() {
		untime = time.AfterFunc(time.Until(c.Expires), func() { cancel(errExpired) }).Stop
	}
	return ctx, func() { unwatch(); untime(); cancel(nil) }
}

// Standing ends as soon as rights that were fixed for this caller, as NATS fixes
// them at connect, may be out of date. Expires does not end it.
func (c Caller) Standing() context.Context {
	if c.IsView() {
		return c.entry.granted.ctx
	}
	return c.entry.unchanged.ctx
}

// Handle names a key in few characters, which are good in subjects and consumer names.
func Handle(k Key) string { return Hash(k.Workspace + "/" + k.Name)[:24] }

// Inbox is the prefix of the caller's NATS inboxes, or empty if it has no NATS access.
func (c Caller) Inbox() string {
	switch {
	case c.Policy != "", c.Session != "":
		// A stored message does not say who published it, so a pin could not be held;
		// and no subject stands for a session.
		return ""
	case c.IsView():
		return "_INBOX." + c.nonce
	case c.Operator():
		return "_INBOX"
	}
	return "_INBOX_" + Handle(c.Key)
}
