// Package schemas holds the machine-readable descriptions of draftgate's events,
// frames, records, configuration and APIs. The server serves them at /schemas/.
package schemas

import "embed"

// Files has the documents.
//
//go:embed *.json
var Files embed.FS
