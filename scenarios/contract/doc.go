// Package contract holds the documents in schemas/ to the real server.
//
// The documents leave room for new fields, but these tests do not: whatever the
// server sends must be described, and whatever is described must be sent. A failure
// says what to add, and where.
package contract
