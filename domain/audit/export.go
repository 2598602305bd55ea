package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Checkpoint is a running hash over records, up to the one numbered Seq. It takes in
// their hashes and not their content, so an erasure leaves it as it is.
type Checkpoint struct {
	Seq uint64
	Sum [sha256.Size]byte
}

func (c *Checkpoint) add(e ledger.Entry) {
	c.Seq = e.Seq
	c.Sum = sha256.Sum256(append(binary.BigEndian.AppendUint64(c.Sum[:], e.Seq), e.Hash()...))
}

func (c Checkpoint) String() string { return fmt.Sprintf("%d:%x", c.Seq, c.Sum) }

// MarshalText implements encoding.TextMarshaler.
func (c Checkpoint) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Checkpoint) UnmarshalText(text []byte) (err error) {
	number, digits, _ := strings.Cut(strings.TrimSpace(string(text)), ":")
	sum, notHex := hex.DecodeString(digits)
	if c.Seq, err = strconv.ParseUint(number, 10, 64); err != nil || notHex != nil || len(sum) != len(c.Sum) {
		return errors.New("a checkpoint is a record's number, a colon and 64 hexadecimal digits")
	}
	c.Sum = [sha256.Size]byte(sum)
	return nil
}

// Scope says how much of the ledger an export has.
type Scope string

// The scopes.
const (
	WholeLedger  Scope = "ledger"
	OneWorkspace Scope = "workspace"
	// Selection has some generations, and the records of their actions.
	Selection Scope = "selection"
)

// Filter picks the records of an export. Its zero fields pick all.
type Filter struct {
	Workspace, Principal string
	// Since and Until bound the time at which a generation was opened. Until is exclusive.
	Since, Until time.Time
}

// Scope is that of an export with this filter.
func (f Filter) Scope() Scope {
	switch {
	case f.Principal != "" || !f.Since.IsZero() || !f.Until.IsZero():
		return Selection
	case f.Workspace != "":
		return OneWorkspace
	}
	return WholeLedger
}

// Exporter writes one record a line. A line of an excerpt names the one before it, and
// the last line of any export has the checkpoint, so that none can go unnoticed.
type Exporter struct {
	Filter Filter
	Write  func(line []byte) error

	// held is the latest line, still open, since it may turn out to be the last.
	held []byte
	sum  Checkpoint
	// picked has the chains and the actions of a Selection.
	picked map[string]bool
}

// Add takes the ledger's next record. One that is lost has no Data.
func (x *Exporter) Add(e ledger.Entry) error {
	scope := x.Filter.Scope()
	if scope != WholeLedger {
		if h, _, err := ledger.ReadHeader(e.Data); err != nil || !e.Intact() {
			e.Data = nil // it may be this workspace's, or have another's content
		} else if !x.picks(h, e) {
			return nil
		}
	}
	if err := x.release(""); err != nil {
		return err
	}
	x.held = bytes.TrimSuffix(e.AppendLine(x.held[:0]), []byte("}\n"))
	if scope != WholeLedger {
		x.held = fmt.Appendf(x.held, `,"scope":%q,"after":%d`, scope, x.sum.Seq)
	}
	x.sum.add(e)
	return nil
}

// Close writes the last line.
func (x *Exporter) Close() error { return x.release(`,"checkpoint":"` + x.sum.String() + `"`) }

func (x *Exporter) release(more string) error {
	if len(x.held) == 0 {
		return nil
	}
	return x.Write(append(append(x.held, more...), "}\n"...))
}

func (x *Exporter) picks(h ledger.Header, e ledger.Entry) bool {
	f := x.Filter
	// Keys and policies are the server's, whatever workspace they serve.
	if h.Type == ledger.Catalog || h.Type == ledger.Policy || f.Workspace != "" && h.Workspace != f.Workspace {
		return false
	} else if f.Scope() != Selection {
		return true
	}
	if x.picked == nil {
		x.picked = map[string]bool{}
	}
	switch h.Type {
	case ledger.Opened, ledger.Screened:
		r, _ := generation.Decode(e) // a damaged one is picked by its time alone
		if (f.Principal == "" || r.Principal == f.Principal) && !h.At.Before(f.Since) && (f.Until.IsZero() || h.At.Before(f.Until)) {
			x.picked[h.Chain()] = true
		}
	case ledger.Action:
		return x.picksStep(e)
	default:
	}
	return x.picked[h.Chain()]
}

// picksStep follows an action from the claim of a generation that is picked, until
// one that is not opens it anew.
func (x *Exporter) picksStep(e ledger.Entry) bool {
	r, _ := action.Decode(e)
	picked := x.picked[r.Action] || x.picked[r.Compensates]
	if r.Claimant != "" {
		picked = x.picked[ledger.Header{Workspace: r.Workspace, Generation: r.Claimant}.Chain()]
		if picked {
			x.picked[r.Action] = true
		} else if r.Digest != "" {
			delete(x.picked, r.Action)
		}
	}
	if picked {
		x.picked[r.Chain()] = true // for its tombstones
	}
	return picked
}
