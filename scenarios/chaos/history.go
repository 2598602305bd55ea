package chaos

import "time"

// History is all that the checker gets.
type History struct {
	Seed    uint64
	Stories []*Story
	Strikes []Strike

	// The rest is read once all is quiet. Ledger is an export, Feed the committed
	// records as each node serves them, and Booked the bodies of the bank's bookings.
	Ledger  string
	LastSeq uint64
	Feeds   [][]string
	Booked  []string
}

// Strike is one fault.
type Strike struct {
	Fault, Target string
	// LosesFrames says that draft frames may go down with it.
	LosesFrames  bool
	At, Survived time.Time
}

// Story is what the clients of one generation did, and what they were told.
type Story struct {
	ID    string
	Began time.Time
	// Way is how the answer was sent, and Cut where it was broken off, if anywhere.
	Way, Cut string
	// Text and Arguments are the whole answer. Stories with one Operation order the
	// same transfer.
	Text, Arguments, Operation string
	// Cancelled says that someone asked for that, whether or not it arrived.
	Cancelled bool

	// Told has the decisions in answers, and Approved the actions whose approval was
	// acknowledged.
	Told     []Decision
	Approved []string
	// Stale has the answers that lacked a decision which had been told before.
	Stale   []string
	Viewers []Viewer
	Ended   time.Time
	// Stuck says what did not happen in the end, though all faults were mended.
	Stuck []string
}

// Decision is how a generation ended.
type Decision struct {
	State, Text, Arguments string
}

// Viewer is what a viewer had when it heard of the decision.
type Viewer struct {
	Over, State, Text string
	Cursor            int
	// Fault is a breach of the protocol.
	Fault string `json:",omitzero"`
}
