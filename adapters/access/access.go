// Package access decides who is calling: the holder of a key, or of a view token.
package access

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/draftgate/draftgate/domain"
)

// Caller is whoever presented a token.
type Caller struct {
	Key
	// Viewing is set for a view token: the one generation that it may watch and cancel.
	Viewing string
}

// Keys checks and makes tokens.
type Keys struct {
	byHash  map[[sha256.Size]byte]Key
	viewKey []byte
}

// Grant is a key with its token.
type Grant struct {
	Key
	Token string
}

// AdminName is the name of the server's own key.
const AdminName = "admin"

// New takes the admin key, the secret with which view tokens are signed, and any
// further keys.
func New(adminToken, viewSecret string, grants ...Grant) *Keys {
	k := &Keys{byHash: map[[sha256.Size]byte]Key{}, viewKey: []byte(viewSecret)}
	k.byHash[sha256.Sum256([]byte(adminToken))] = Key{Name: AdminName, Workspace: domain.DefaultWorkspace, Roles: []Role{Admin}}
	for _, g := range grants {
		k.byHash[sha256.Sum256([]byte(g.Token))] = g.Key
	}
	return k
}

// Token returns the key in a request's headers, wherever an SDK puts it.
func Token(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"))
}

const viewPrefix = "dgv."

// ViewToken makes a token for one generation's draft. It is signed, not stored.
func (k *Keys) ViewToken(key domain.Key, expires time.Time) string {
	claim := viewPrefix + key.Workspace + "." + key.ID + "." + strconv.FormatInt(expires.Unix(), 10)
	return claim + "." + k.sign(claim)
}

func (k *Keys) sign(claim string) string {
	mac := hmac.New(sha256.New, k.viewKey)
	mac.Write([]byte(claim))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// Identify returns the caller, or an error with CodeUnauthorized.
func (k *Keys) Identify(token string, now time.Time) (Caller, error) {
	if token == "" {
		return Caller{}, domain.Errorf(domain.CodeUnauthorized, "a key is needed: send it as Authorization: Bearer TOKEN")
	}
	if key, ok := k.byHash[sha256.Sum256([]byte(token))]; ok {
		return Caller{Key: key}, nil
	}
	parts := strings.Split(token, ".")
	if len(parts) != 5 || !hmac.Equal([]byte(parts[4]), []byte(k.sign(strings.Join(parts[:4], ".")))) {
		return Caller{}, domain.Errorf(domain.CodeUnauthorized, "the key is not one of this server's")
	}
	if expires, _ := strconv.ParseInt(parts[3], 10, 64); now.Unix() > expires {
		return Caller{}, domain.Errorf(domain.CodeUnauthorized, "the view token has expired")
	}
	return Caller{Key: Key{Name: "view token", Workspace: parts[1]}, Viewing: parts[2]}, nil
}
