package access

import (
	"slices"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/catalog"
)

// The catalog's words, for those who only check callers.
type (
	// Role is a set of things that a key may do.
	Role = catalog.Role
	// Key is what a token stands for.
	Key = catalog.Key
	// Quota bounds the tokens that a key spends through the gateway.
	Quota = catalog.Quota
)

// The roles.
const (
	Relay     = catalog.Relay
	Producer  = catalog.Producer
	Viewer    = catalog.Viewer
	Consumer  = catalog.Consumer
	Approver  = catalog.Approver
	Auditor   = catalog.Auditor
	Developer = catalog.Developer
	Admin     = catalog.Admin
)

// Roles lists every role.
var Roles = catalog.Roles

// Rule says who may use a route or a subject: an admin, and those named here.
type Rule struct {
	Roles []Role
	// Anyone needs no key. ViewToken admits one, for what it shows.
	Anyone, ViewToken bool
	// Relayed admits a relay key, whose handler must keep it to its own generations.
	Relayed bool
	// ServerWide marks what tells of every workspace, and so is kept for the keys of
	// the server's own.
	ServerWide bool
}

// Row is one line of the access table.
type Row struct {
	// What is a route's pattern, or a subject.
	What string
	Rule
}

// Those who have the same rights over HTTP and NATS.
var (
	Producers = Rule{Roles: []Role{Producer}}
	Consumers = Rule{Roles: []Role{Consumer, Auditor}}
	Readers   = Rule{Roles: []Role{Producer, Consumer, Approver, Auditor, Developer}}
	Watchers  = Rule{Roles: append([]Role{Viewer}, Readers.Roles...), ViewToken: true}
)

// Admit returns nil, or an error with CodeForbidden that says what is needed.
func (r Rule) Admit(c Caller) error {
	switch {
	case r.Anyone, c.IsView() && r.ViewToken, r.Relayed && c.Has(Relay):
		return nil
	case c.IsView():
		return c.OutOfScope()
	case !c.Has(r.Roles...):
		return domain.Errorf(domain.CodeForbidden, "the key %s lacks a role for this; it needs one of %v", c.Name, append(slices.Clip(r.Roles), Admin))
	case r.ServerWide && c.Workspace != domain.DefaultWorkspace:
		return domain.Errorf(domain.CodeForbidden, "this concerns every workspace, so it needs a key of the workspace %s", domain.DefaultWorkspace)
	}
	return nil
}
