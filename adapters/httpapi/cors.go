package httpapi

import (
	"net/http"
	"slices"

	"github.com/draftgate/draftgate/domain"
)

func (a *API) allows(origin string) bool {
	origins := a.Origins()
	return slices.Contains(origins, origin) || slices.Contains(origins, "*")
}

// answerCORS sets the headers, and reports whether it has answered a preflight.
// Keys are no cookies, so credentials are never allowed.
func (a *API) answerCORS(w http.ResponseWriter, r *http.Request) (answered bool) {
	origin, header := r.Header.Get("Origin"), w.Header()
	if len(a.Origins()) > 0 {
		header.Add("Vary", "Origin")
	}
	if origin == "" {
		return false
	}
	allowed := a.allows(origin)
	if allowed {
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Expose-Headers", "Draftgate-Generation, X-Vercel-Ai-Ui-Message-Stream, Location, Retry-After, *")
	}
	switch {
	case r.Method != http.MethodOptions || r.Header.Get("Access-Control-Request-Method") == "":
		return false
	case allowed:
		header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
		header["Access-Control-Allow-Headers"] = r.Header.Values("Access-Control-Request-Headers")
		header.Set("Access-Control-Max-Age", "600")
		w.WriteHeader(http.StatusNoContent)
	default:
		a.refuse(&call{w: w, r: r}, foreignOrigin(origin))
	}
	return true
}

func foreignOrigin(origin string) error {
	return domain.Errorf(domain.CodeForbidden, "the origin %.200q is not among the server's cors_origins", origin)
}
