// Package browser holds the ES module with which a page follows a draft. The
// folder is also its npm package.
package browser

import (
	_ "embed" // the module
	"net/http"
)

//go:embed draftgate.js
var module []byte

// Serve answers with the module. It holds no secret, so any origin may import it.
func Serve(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("Access-Control-Allow-Origin", "*")
	_, _ = w.Write(module) // the client has gone
}
