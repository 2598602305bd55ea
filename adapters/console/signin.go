package console

import (
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
)

// CodeLife is how long a sign-in code is good.
const CodeLife = 15 * time.Minute

// SignIn exchanges codes for a key. A link ends up in logs and histories, so it
// carries a code that is good once and not for long, in place of the key.
type SignIn struct {
	token string

	mu sync.Mutex
	// expiries is by a code's hash, so that a lookup's time says nothing of the code.
	expiries map[[sha256.Size]byte]time.Time
}

// NewSignIn takes the key that a code stands for.
func NewSignIn(token string) *SignIn {
	return &SignIn{token: token, expiries: map[[sha256.Size]byte]time.Time{}}
}

// Fragment makes a code, and returns what to append to a page's URL. Browsers do
// not send a fragment, so no proxy and no link preview sees or spends it.
func (s *SignIn) Fragment() string {
	code := rand.Text()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expiries[sha256.Sum256([]byte(code))] = time.Now().Add(CodeLife)
	return "#code=" + code
}

func (s *SignIn) spend(code string) bool {
	hash := sha256.Sum256([]byte(code))
	s.mu.Lock()
	defer s.mu.Unlock()
	expiry := s.expiries[hash]
	delete(s.expiries, hash)
	return time.Now().Before(expiry)
}

func (s *SignIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Code string `json:"code"`
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Minute)) // not every writer has deadlines
	if json.UnmarshalRead(http.MaxBytesReader(w, r.Body, 1<<10), &body) != nil || !s.spend(body.Code) {
		Refuse(w, http.StatusUnauthorized, domain.CodeUnauthorized, "this link has been used or has expired; sign in with a key")
		return
	}
	Respond(w, http.StatusOK, map[string]string{"token": s.token})
}
