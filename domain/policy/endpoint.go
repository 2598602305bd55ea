package policy

import (
	"errors"
	"fmt"
	"net/url"
)

// Secret says where the key that signs a call is kept. A policy is stored in the
// ledger, so it never holds the key itself.
type Secret struct {
	SecretEnv  string `json:"secret_env,omitzero"`
	SecretFile string `json:"secret_file,omitzero"`
}

// Endpoint is somewhere that draftgate sends signed calls.
type Endpoint struct {
	URL string `json:"url,omitzero"`
	Secret
}

// Check refuses an endpoint that could not be called.
func (e Endpoint) Check() error {
	if err := CheckURL(e.URL); err != nil {
		return fmt.Errorf("url %w", err)
	}
	if (e.SecretEnv == "") == (e.SecretFile == "") {
		return errors.New("it needs one of secret_env and secret_file, to sign its calls")
	}
	return nil
}

// CheckURL refuses an address that draftgate could not call, or could not store.
func CheckURL(address string) error {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return errors.New("must be a URL that begins with http:// or https://")
	case u.User != nil:
		return errors.New("must not hold a user or a password")
	}
	return nil
}
