package action

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/policy"
	"github.com/draftgate/draftgate/domain/strictjson"
)

// Why a person must approve an action.
const (
	ByPolicy     = "policy"
	NoIntent     = "no_intent"
	RepeatedCall = "repeated_call"
	IntentUsed   = "intent_used"
	Reopened     = "reopened"
	Restored     = "restored"
)

var explanations = map[string]string{
	ByPolicy:     "the policy requires approval",
	NoIntent:     "the call has no intent (the tool's key gives none for it, or there is no key and no operation), so a repeat cannot be ruled out",
	RepeatedCall: "the generation makes this very call more than once",
	IntentUsed:   "another generation has used this intent for a different call",
	Reopened:     "this call was asked for before, and ended with no effect",
	Restored:     "this operation was under way in a backup that was restored, so the lost server may have run its calls",
}

// Prepare gives each call its idempotency key, and returns an order for each that
// draftgate runs. A key follows from the intent and the arguments, never from a
// provider's call id, so a retry arrives at the same one.
func Prepare(key domain.Key, contract *policy.Contract, calls []generation.ToolCall) ([]generation.Order, *domain.Fault) {
	var orders []generation.Order
	seen := map[string]int{}
	for i := range calls {
		call := &calls[i]
		plan, fault := contract.Plan(policy.Call{Name: call.Name, Arguments: call.Arguments})
		if fault != nil {
			return nil, fault
		}
		register := name(key.Workspace, call.Name, "intent", plan.Intent)
		if plan.Intent == "" {
			register = name(key.Workspace, call.Name, "generation", key.ID)
		}
		same := name(register, string(strictjson.Canonical(call.Arguments)))
		position := seen[same]
		seen[same]++
		call.IdempotencyKey = idPrefix + register + name(same, strconv.Itoa(position))
		if !plan.Runs {
			continue
		}
		order := generation.Order{ID: call.IdempotencyKey, Call: i, Description: plan.Description, ApprovalTimeout: domain.Duration(plan.ApprovalTimeout)}
		switch {
		case position > 0:
			order.Approval = RepeatedCall
		case plan.Intent == "" || plan.Unkeyed:
			order.Approval = NoIntent
		case plan.NeedsApproval:
			order.Approval = ByPolicy
		}
		orders = append(orders, order)
	}
	return orders, nil
}

// An id is the prefix, its register's name and a name of its own.
const (
	idPrefix = "act_"
	nameLen  = 26
)

// Ref names an action.
type Ref struct {
	Workspace, ID string
}

// RegisterOf returns the name of the register that holds the action with this id,
// or "" if no action can have it.
func RegisterOf(id string) string {
	if len(id) != len(idPrefix)+2*nameLen || !strings.HasPrefix(id, idPrefix) || domain.CheckID("", id) != nil {
		return ""
	}
	return id[:len(idPrefix)+nameLen]
}

func compensationID(id string) string { return RegisterOf(id) + name(id, "compensation") }

var letters = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// name is 128 bits of a hash.
func name(parts ...string) string { return letters.EncodeToString(hash(parts)[:16]) }

// digest binds an approval to what was shown, and to this one time of asking.
func digest(id string, c *Call, round int) string {
	return "sha256:" + hex.EncodeToString(hash([]string{id, c.Tool, string(c.Arguments), c.PolicyVersion, strconv.Itoa(round)}))
}

func hash(parts []string) []byte {
	h := sha256.New()
	for _, part := range parts {
		h.Write([]byte(part + "\xff")) // never part of UTF-8
	}
	return h.Sum(nil)
}
