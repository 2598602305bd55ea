// Package access decides who is calling: the holder of the admin key, or of a view
// token.
package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	"github.com/draftgate/draftgate/domain"
)

// Caller is whoever presented a token.
type Caller struct {
	// Name is that of the key, for the record.
	Name      string
	Workspace string
	// Viewing is set for a view token: the one generation that it may watch and cancel.
	Viewing string
}

// Keys checks and makes tokens.
type Keys struct {
	admin   [sha256.Size]byte
	viewKey []byte
}

// New takes the admin key, and the secret with which view tokens are signed.
func New(adminToken, viewSecret string) *Keys {
	return &Keys{admin: sha256.Sum256([]byte(adminToken)), viewKey: []byte(viewSecret)}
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
	if sum := sha256.Sum256([]byte(token)); hmac.Equal(sum[:], k.admin[:]) {
		return Caller{Name: "admin", Workspace: domain.DefaultWorkspace}, nil
	}
	parts := strings.Split(token, ".")
	if len(parts) != 5 || !hmac.Equal([]byte(parts[4]), []byte(k.sign(strings.Join(parts[:4], ".")))) {
		return Caller{}, domain.Errorf(domain.CodeUnauthorized, "the key is not one of this server's")
	}
	if expires, _ := strconv.ParseInt(parts[3], 10, 64); now.Unix() > expires {
		return Caller{}, domain.Errorf(domain.CodeUnauthorized, "the view token has expired")
	}
	return Caller{Name: "view token", Workspace: parts[1], Viewing: parts[2]}, nil
}
