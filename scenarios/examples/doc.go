// Package examples holds programs that use draftgate as a customer would, each with
// a test that runs it against a real server.
package examples
