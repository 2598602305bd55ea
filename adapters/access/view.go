package access

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/catalog"
)

// Scope is what a view token shows: one generation, or those of one session.
type Scope struct {
	Generation string `json:"g,omitzero"`
	Session    string `json:"s,omitzero"`
}

// A view token is dgv.NONCE.CLAIMS.SIGNATURE. It is signed, not stored.
const viewPrefix = "dgv."

type claims struct {
	Scope
	Workspace string `json:"w"`
	Maker     string `json:"k"`
	Expires   int64  `json:"e"` // Unix milliseconds
}

var errExpired = domain.Errorf(domain.CodeUnauthorized, "the view token has expired; get another from POST /v1/view-tokens")

// ViewToken makes a token that lasts until it expires or its maker's key goes.
func (k *Keys) ViewToken(maker Caller, scope Scope, expires time.Time) string {
	// Only a session that is not UTF-8 can fail, and leaves a token that nobody takes.
	data, _ := json.Marshal(claims{scope, maker.Workspace, maker.Name, expires.UnixMilli()})
	signed := viewPrefix + rand.Text() + "." + base64.RawURLEncoding.EncodeToString(data)
	return signed + "." + k.sign(maker.entry, signed)
}

// sign takes in the maker's token, so that replacing it ends its view tokens too.
func (k *Keys) sign(maker *entry, signed string) string {
	mac := hmac.New(sha256.New, k.viewKey)
	mac.Write([]byte(maker.hash + signed))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (k *Keys) identifyView(token string, now time.Time) (Caller, error) {
	refusal := domain.Errorf(domain.CodeUnauthorized, "the view token is not one of this server's, or the key that made it has been revoked")
	parts := strings.SplitN(token, ".", 4)
	if len(parts) != 4 {
		return Caller{}, refusal
	}
	var c claims
	if data, err := base64.RawURLEncoding.DecodeString(parts[2]); err != nil || json.Unmarshal(data, &c) != nil || c.Scope == (Scope{}) {
		return Caller{}, refusal
	}
	maker := k.ring.Load().byRef[catalog.Ref{Workspace: c.Workspace, Name: c.Maker}]
	if maker == nil || !hmac.Equal([]byte(parts[3]), []byte(k.sign(maker, strings.Join(parts[:3], ".")))) {
		return Caller{}, refusal
	}
	if now.UnixMilli() >= c.Expires {
		return Caller{}, errExpired
	}
	return Caller{
		Key:     Key{Name: c.Maker + " (view token)", Workspace: c.Workspace},
		Viewing: c.Generation, Session: c.Session, Expires: time.UnixMilli(c.Expires), entry: maker, nonce: parts[1],
	}, nil
}

// IsView reports whether the caller holds a view token.
func (c Caller) IsView() bool { return c.Viewing != "" || c.Session != "" }

// OutOfScope is the error for a view token that is used for something else.
func (c Caller) OutOfScope() error {
	if c.Session != "" {
		return domain.Errorf(domain.CodeForbidden, "this view token is good only for watching and cancelling the generations of session %q; anything else needs a key", c.Session)
	}
	return domain.Errorf(domain.CodeForbidden, "this view token is good only for watching and cancelling generation %s; anything else needs a key", c.Viewing)
}
