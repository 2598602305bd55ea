package catalog

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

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

// AdminName is the name of the server's own key, which no other may have.
const AdminName = "admin"

// Key is what a token stands for. Its name is unique in its workspace.
type Key struct {
	Name      string `json:"name"`
	Workspace string `json:"workspace"`
	Roles     []Role `json:"roles"`
	// Policy, if set, is the only one under which the key's generations run.
	Policy string `json:"policy"`
	Quota  Quota  `json:"quota"`
}

// Quota bounds the tokens that a key spends through the gateway in any stretch of
// length Per. The zero value sets no bound, and is null in JSON.
type Quota struct {
	Tokens int64
	Per    time.Duration
}

type wireQuota struct {
	Tokens int64           `json:"tokens"`
	Per    domain.Duration `json:"per"`
}

// MarshalJSON implements json.Marshaler.
func (q Quota) MarshalJSON() ([]byte, error) {
	if q == (Quota{}) {
		return []byte("null"), nil
	}
	return json.Marshal(wireQuota{q.Tokens, domain.Duration(q.Per)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (q *Quota) UnmarshalJSON(data []byte) error {
	var w *wireQuota
	if err := json.Unmarshal(data, &w, json.RejectUnknownMembers(true)); err != nil || w == nil {
		*q = Quota{}
		return err
	}
	*q = Quota{w.Tokens, time.Duration(w.Per)}
	return q.Check()
}

// Check refuses a quota that was asked for but bounds nothing, or everything.
func (q Quota) Check() error {
	if q.Tokens <= 0 || q.Per < time.Second {
		return domain.Errorf(domain.CodeInvalid, "a quota needs tokens above 0, and per of 1s or more")
	}
	return nil
}

// Check refuses a key's names and roles, and says which field is at fault.
func (k Key) Check() (field string, err error) {
	if err := domain.CheckID("a key's name", k.Name); err != nil {
		return "name", err
	}
	if k.Name == AdminName {
		return "name", domain.Errorf(domain.CodeInvalid, "%s is the name of the server's own key", AdminName)
	}
	if len(k.Roles) == 0 || len(k.Roles) > len(Roles) || slices.ContainsFunc(k.Roles, func(r Role) bool { return !slices.Contains(Roles, r) }) {
		return "roles", domain.Errorf(domain.CodeInvalid, "a key must list one or more of the roles %v", Roles)
	}
	return "workspace", domain.CheckID("a key's workspace", k.Workspace)
}

// Ref names the key.
func (k Key) Ref() Ref { return Ref{k.Workspace, k.Name} }

// Has reports whether the key has one of the roles. An admin has them all.
func (k Key) Has(roles ...Role) bool {
	return slices.ContainsFunc(k.Roles, func(r Role) bool { return r == Admin || slices.Contains(roles, r) })
}

// Operator reports whether the key is an admin of the server's own workspace, and
// so of the whole server.
func (k Key) Operator() bool { return k.Workspace == domain.DefaultWorkspace && k.Has(Admin) }

// Own reports whether this is the server's own key.
func (k Key) Own() bool { return k.Operator() && k.Name == AdminName }

// Manages reports whether the key may see and change the keys of a workspace.
func (k Key) Manages(workspace string) bool {
	return k.Operator() || k.Has(Admin) && k.Workspace == workspace
}

// PolicyFor returns the policy for a request that asks for one, or for none.
func (k Key) PolicyFor(asked string) (string, error) {
	if k.Policy != "" && asked != "" && asked != k.Policy {
		return "", domain.Errorf(domain.CodeForbidden, "the key %s is pinned to the policy %s", k.Name, k.Policy)
	}
	return cmp.Or(k.Policy, asked), nil
}
