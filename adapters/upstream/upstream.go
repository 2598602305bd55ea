// Package upstream knows the model providers that draftgate may call.
package upstream

import (
	"cmp"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/match"
)

// API is the protocol that an upstream speaks.
type API string

// The APIs.
const (
	OpenAI    API = "openai"
	Anthropic API = "anthropic"
	Gemini    API = "gemini"
)

// Upstream is one provider.
type Upstream struct {
	Name string
	API  API
	// URL is the base as that API's own SDK takes it, with no slash at the end: it
	// includes /v1 for OpenAI, and no version for the others.
	URL string
	// Key is empty for a server that needs none.
	Key string
	// Models are names in which * stands for any text. None means all.
	Models []string
}

// Official is the base URL of the API's own provider, or "" for an unknown API.
func (a API) Official() string {
	return map[API]string{
		OpenAI:    "https://api.openai.com/v1",
		Anthropic: "https://api.anthropic.com",
		Gemini:    "https://generativelanguage.googleapis.com",
	}[a]
}

// FromEnvironment returns each provider whose usual key variable is set. It leaves
// the …_BASE_URL variables alone, which are likely to point at draftgate itself.
func FromEnvironment() []Upstream {
	usual := []Upstream{
		{API: OpenAI, Key: os.Getenv("OPENAI_API_KEY")},
		{API: Anthropic, Key: os.Getenv("ANTHROPIC_API_KEY")},
		{API: Gemini, Key: cmp.Or(os.Getenv("GOOGLE_API_KEY"), os.Getenv("GEMINI_API_KEY"))},
	}
	for i, u := range usual {
		usual[i] = Upstream{Name: string(u.API), API: u.API, URL: u.API.Official(), Key: strings.TrimSpace(u.Key)}
	}
	return slices.DeleteFunc(usual, func(u Upstream) bool { return u.Key == "" })
}

// Serves reports whether the upstream is meant for a model.
func (u Upstream) Serves(model string) bool {
	return len(u.Models) == 0 || slices.ContainsFunc(u.Models, func(pattern string) bool { return match.Match(model, pattern) })
}

// Authorize puts the upstream's key where its API expects it.
func (u Upstream) Authorize(h http.Header) {
	switch {
	case u.Key == "":
	case u.API == Anthropic:
		h.Set("X-Api-Key", u.Key)
	case u.API == Gemini:
		h.Set("X-Goog-Api-Key", u.Key)
	default:
		h.Set("Authorization", "Bearer "+u.Key)
	}
}

// Pick returns the upstream with a name or, given none, the first for the model.
func Pick(all []Upstream, name, model string) (Upstream, bool) {
	for _, u := range all {
		if u.Name == name || name == "" && u.Serves(model) {
			return u, true
		}
	}
	return Upstream{}, false
}
