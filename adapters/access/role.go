package access

import (
	"cmp"
	"slices"
	"time"

	"github.com/draftgate/draftgate/domain"
)

// Role is a set of things that a key may do.
type Role string

// The roles.
const (
	Relay     Role = "relay"
	Producer  Role = "producer"
	Viewer    Role = "viewer"
	Consumer  Role = "consumer"
	Approver  Role = "approver"
	Auditor   Role = "auditor"
	Developer Role = "developer"
	Admin     Role = "admin"
)

// Roles lists every role.
var Roles = []Role{Relay, Producer, Viewer, Consumer, Approver, Auditor, Developer, Admin}

// Key is what a token stands for.
type Key struct {
	Name      string
	Workspace string
	Roles     []Role
	// Policy, if set, is the only one under which the key's generations run.
	Policy string
	Quota  Quota
}

// Quota bounds the tokens that a key spends through the gateway in any stretch of
// length Per. The zero value sets no bound.
type Quota struct {
	Tokens int64
	Per    time.Duration
}

// Has reports whether the key has one of the roles. An admin has them all.
func (k Key) Has(roles ...Role) bool {
	return slices.ContainsFunc(k.Roles, func(r Role) bool { return r == Admin || slices.Contains(roles, r) })
}

// PolicyFor returns the policy for a request that asks for one, or for none.
func (k Key) PolicyFor(asked string) (string, error) {
	if k.Policy != "" && asked != "" && asked != k.Policy {
		return "", domain.Errorf(domain.CodeForbidden, "the key %s is pinned to the policy %s", k.Name, k.Policy)
	}
	return cmp.Or(k.Policy, asked), nil
}
