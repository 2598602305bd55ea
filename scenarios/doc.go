// Package scenarios tests the real server from outside: with the text scripts in
// scripts/, seeded property tests, recorded provider streams, and crashes.
package scenarios
