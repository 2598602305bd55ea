// Package recovery tests backups, restores and overload, and that a data folder of
// each format version still opens.
package recovery
