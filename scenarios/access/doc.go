// Package access tests keys, workspaces and view tokens against the real server.
//
// go test ./scenarios/access -run TestTheDocs -update rewrites the table in docs/access.md.
package access
