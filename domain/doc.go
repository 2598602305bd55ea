// Package domain holds the few names that every rule shares: the key of a
// generation, the reasons for which one ends, errors fit for users, and limits.
//
// The packages below it are pure. They take time and randomness as arguments
// and do no I/O, so equal inputs give equal outputs. Package engine alone runs
// them, against interfaces that the adapters implement.
package domain
