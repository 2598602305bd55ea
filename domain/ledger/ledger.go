// Package ledger defines the envelope of every record: its format version, its
// place in a hash chain, and how a change to it is found.
//
// A record is one flat JSON object in two halves:
//
//	{HEAD…,"content_digest":D,"hash":H,"salt":S,CONTENT…}
//
// D is the SHA-256 of the bytes after H's value, and H that of the bytes before
// `,"hash"`. The head names the hash of the chain's previous record. Content
// reaches the chain only through D, so it can be erased while the chain still
// holds, and the salt keeps erased content from being guessed.
package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
)

// Format is the version of the records that this build writes.
const Format = 1

// Type says what a record records.
type Type string

// The types of record.
const (
	// Opened begins a generation's chain.
	Opened Type = "opened"
	// Attached ties a generation to a live connection.
	Attached Type = "attached"
	// Matched holds a generation's matches with their text, apart from the record
	// that backends consume.
	Matched Type = "matched"
	// Screened holds the matches and the cost of a request that is no generation.
	Screened Type = "screened"
	// Committed holds a result.
	Committed Type = "committed"
	// Ended closes a generation that has no result.
	Ended Type = "ended"
	// Retracted takes a version back.
	Retracted Type = "retracted"
	// Action is a step of an action, in the chain of its register.
	Action Type = "action"
	// Slated names the chains of a principal that are about to be erased.
	Slated Type = "slated"
	// Erased is a tombstone: it stands in for records of its chain that are deleted.
	Erased Type = "erased"
	// Swept says that what some tombstones replace is gone from the streams.
	Swept Type = "swept"
	// Restored follows the last record of a backup that was restored.
	Restored Type = "restored"
	// Catalog is a change to the keys or the saved policies.
	Catalog Type = "catalog"
	// Policy holds one version of a policy, in a chain of its own.
	Policy Type = "policy"
)

// Published reports whether backends consume records of this type.
func (t Type) Published() bool { return t == Committed || t == Retracted || t == Erased }

// Header is what every record's head begins with.
type Header struct {
	Format     int    `json:"format"`
	Type       Type   `json:"type"`
	Workspace  string `json:"workspace,omitzero"`
	Generation string `json:"generation,omitzero"`
	// Register names a workspace's chain that is not a generation's.
	Register string    `json:"register,omitzero"`
	At       time.Time `json:"at"`
	// PolicyVersion is the policy under which the decision was made.
	PolicyVersion string `json:"policy_version,omitzero"`
	// N is the record's position in its chain, from 1.
	N int `json:"n"`
	// Prev is the hash of record N-1.
	Prev string `json:"prev,omitzero"`
}

// Key names the generation that the record belongs to.
func (h Header) Key() domain.Key { return domain.Key{Workspace: h.Workspace, ID: h.Generation} }

// Chain names the record's chain, for people as well.
func (h Header) Chain() string {
	switch {
	case h.Type == Policy:
		return "policy version " + h.PolicyVersion
	case h.Register != "":
		return "register " + h.Workspace + "/" + h.Register
	}
	return "generation " + h.Workspace + "/" + h.Generation
}

// Entry is a stored record with its sequence number in the whole ledger.
type Entry struct {
	Seq  uint64
	Data []byte
}

// Salt is fresh randomness for one record.
type Salt [16]byte

// ErrNewerFormat marks a record that only a later release can read.
var ErrNewerFormat = errors.New("written by a newer release of draftgate")

const (
	digestKey = `,"content_digest":"`
	hashKey   = `,"hash":"`
	hashLen   = len("sha256:") + 2*sha256.Size
)

// Seal encodes the two halves of a record, each a struct, and returns the record
// with its hash.
func Seal(head, content any, salt Salt) (data []byte, hash string, err error) {
	front, err := json.Marshal(head, json.Deterministic(true))
	if err != nil {
		return nil, "", err
	}
	members, err := json.Marshal(content, json.Deterministic(true))
	if err != nil {
		return nil, "", err
	}
	salted := `,"salt":"` + hex.EncodeToString(salt[:]) + `"`
	if members = members[1:]; len(members) > 1 {
		salted += ","
	}
	data = make([]byte, 0, len(front)+len(digestKey+hashKey)+2*(hashLen+1)+len(salted)+len(members))
	data = append(data, front[:len(front)-1]...)
	data = append(data, digestKey+digest([]byte(salted), members)+`"`...)
	hash = digest(data)
	data = append(data, hashKey+hash+`"`+salted...)
	return append(data, members...), hash, nil
}

func digest(parts ...[]byte) string {
	h := sha256.New()
	for _, part := range parts {
		h.Write(part)
	}
	return "sha256:" + hex.EncodeToString(h.Sum(nil))
}

// halves is a record cut at its seal.
type halves struct {
	head, content []byte
	digest, hash  string
}

// split finds the seal. No head has a member of its name, and inside a JSON
// string its quotes would be escaped, so the first hit is the seal.
func split(data []byte) (halves, error) {
	digestAt := bytes.Index(data, []byte(digestKey)) + len(digestKey)
	headEnd := digestAt + hashLen + 1
	hashAt := headEnd + len(hashKey)
	if digestAt < len(digestKey) || len(data) <= hashAt+hashLen ||
		string(data[headEnd:hashAt]) != hashKey || data[hashAt+hashLen] != '"' {
		return halves{}, errors.New("it has no seal")
	}
	return halves{
		head: data[:headEnd], content: data[hashAt+hashLen+1:],
		digest: string(data[digestAt : digestAt+hashLen]), hash: string(data[hashAt : hashAt+hashLen]),
	}, nil
}

// ReadHeader reads a record's header and its hash, whatever the size of its
// content. It does not verify them.
func ReadHeader(data []byte) (h Header, hash string, err error) {
	parts, err := split(data)
	if err != nil {
		return h, "", err
	}
	if json.Unmarshal(append(bytes.Clone(parts.head), '}'), &h) != nil {
		return h, "", errors.New("its head cannot be read")
	}
	if h.Format > Format {
		return h, "", fmt.Errorf("it has format %d: %w", h.Format, ErrNewerFormat)
	}
	return h, parts.hash, nil
}
