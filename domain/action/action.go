package action

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
)

// Action is one effect that may or may not have happened. Evolve never changes one
// in place, so a copy can be read without a lock.
type Action struct {
	// ID is also the idempotency key.
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	State     State  `json:"state"`
	Call
	// Round counts the times that it has been opened.
	Round  int    `json:"round"`
	Digest string `json:"digest"`
	// Claims are the committed calls that it stands for.
	Claims []Claim `json:"generations,omitempty"`

	// Attempt is the latest dispatch of this round.
	Attempt Attempt `json:"attempt,omitzero"`
	// Withdrawn says that it was cancelled too late to be stopped for certain. It is
	// never sent again.
	Withdrawn bool `json:"withdrawn,omitzero"`
	// Result is the tool's reply, kept as evidence.
	Result jsontext.Value `json:"result,omitzero"`
	// Error says why it has not succeeded.
	Error string `json:"error,omitzero"`
	// Compensation is the action that undoes this one, once someone has asked for it.
	Compensation Link `json:"compensation,omitzero"`
	// Erased says that its arguments, description and result are gone.
	Erased bool `json:"erased,omitzero"`
	// Notified has the notices that were delivered.
	Notified []string `json:"notified,omitempty"`

	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	History   []Step    `json:"history"`
}

// Call is what an action does, and for whom. Only this is ever sent.
type Call struct {
	Generation    string            `json:"generation"`
	CallID        string            `json:"call_id,omitzero"`
	Tool          string            `json:"tool"`
	Arguments     jsontext.Value    `json:"arguments"`
	Description   string            `json:"description"`
	Policy        string            `json:"policy"`
	PolicyVersion string            `json:"policy_version"`
	Operation     string            `json:"operation,omitzero"`
	Principal     string            `json:"principal,omitzero"`
	Session       string            `json:"session,omitzero"`
	Metadata      map[string]string `json:"metadata,omitempty"`
	Traceparent   string            `json:"traceparent,omitzero"`
	// Approval is set if a person must decide.
	Approval Approval `json:"approval,omitzero"`
	// Compensates is the id of the action that this one undoes.
	Compensates string `json:"compensates,omitzero"`
}

// Approval says why a person is asked, and until when.
type Approval struct {
	Reason    string    `json:"reason"`
	Detail    string    `json:"detail"`
	ExpiresAt time.Time `json:"expires_at"`
	// Earlier are the actions that this one might repeat, as they stood then.
	Earlier []Link `json:"earlier,omitempty"`
}

// Link points to another action.
type Link struct {
	ID          string `json:"id"`
	State       State  `json:"state"`
	Generation  string `json:"generation,omitzero"`
	Description string `json:"description,omitzero"`
}

// Claim ties a generation's call to an action.
type Claim struct {
	Generation string `json:"generation"`
	CallID     string `json:"call_id"`
	Round      int    `json:"round"`
}

// Attempt is one permission to send.
type Attempt struct {
	Number int `json:"number"`
	// Token tells its writer from any other.
	Token string `json:"token,omitzero"`
	// The call may begin until Deadline, and is over by Over.
	Deadline time.Time `json:"deadline"`
	Over     time.Time `json:"over"`
	// Resend says that an earlier attempt may have had the effect.
	Resend bool `json:"resend,omitzero"`
	// Overlap is set if that attempt was not over yet, and says when it is.
	Overlap time.Time `json:"overlap,omitzero"`
}

// Step is one entry of an action's history.
type Step struct {
	State  State     `json:"state"`
	At     time.Time `json:"at"`
	Detail string    `json:"detail,omitzero"`
	// PolicyVersion is the policy under which it was opened or sent.
	PolicyVersion string `json:"policy_version,omitzero"`
	generation.By
}

// NotFound is the error for an id that no action has.
func NotFound(id string) error {
	return domain.Errorf(domain.CodeNotFound, "there is no action %.80q", id)
}

// Ref names the action.
func (a Action) Ref() Ref { return Ref{a.Workspace, a.ID} }

// Claim returns a generation's claim on the action.
func (a Action) Claim(generation string) (Claim, bool) {
	if i := slices.IndexFunc(a.Claims, func(c Claim) bool { return c.Generation == generation }); i >= 0 {
		return a.Claims[i], true
	}
	return Claim{}, false
}

// SucceededAt is zero if the action has not had its effect.
func (a Action) SucceededAt() time.Time {
	if i := slices.IndexFunc(a.History, func(s Step) bool { return s.State == Succeeded }); i >= 0 {
		return a.History[i].At
	}
	return time.Time{}
}

// AtRest reports whether only a person can move the action on, its approval aside.
func (a Action) AtRest() bool {
	if undo := a.Compensation.State; undo != "" && !undo.Settled() && undo != Unknown {
		return false
	}
	return a.State.Settled() || a.State == Unknown
}

// Notice names the message that the action's state calls for, or is empty if there
// is none or it has been delivered. It is the same however often it is sent.
func (a Action) Notice() string {
	if a.State != AwaitingApproval && a.State != Unknown {
		return ""
	}
	if notice := "msg_" + name(a.Digest, string(a.State)); !slices.Contains(a.Notified, notice) {
		return notice
	}
	return ""
}

// Public leaves out the bookkeeping.
func (a Action) Public() Action {
	a.Attempt.Token, a.Notified = "", nil
	return a
}

// As returns the action as a generation that claims it knows it.
func (a Action) As(generation string) Action {
	if claim, ok := a.Claim(generation); ok {
		a.Generation, a.CallID = generation, claim.CallID
	}
	return a
}

// Attach adds a generation's actions to its state. It is executed once all have
// succeeded: that follows from the registers, and needs no record of its own.
func Attach(s generation.State, actions []Action) generation.State {
	s.Actions = nil
	var last time.Time
	succeeded := 0
	// An effect that was undone before the commit has done nothing for this generation.
	undoneBefore := func(step Step) bool { return step.State == Compensated && step.At.Before(s.Last().At) }
	for _, a := range actions {
		a = a.As(s.Key.ID)
		s.Actions = append(s.Actions, generation.ActionView{
			ID: a.ID, CallID: a.CallID, Tool: a.Tool, State: string(a.State), Description: a.Description, Digest: a.Digest,
		})
		if at := a.SucceededAt(); !at.IsZero() && !slices.ContainsFunc(a.History, undoneBefore) {
			succeeded, last = succeeded+1, later(last, at)
		}
	}
	if succeeded > 0 && succeeded == len(s.Orders) && s.Phase() == generation.Committed {
		s.History = append(slices.Clip(s.History), generation.Transition{State: generation.Executed, At: later(last, s.Last().At)})
	}
	return s
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
