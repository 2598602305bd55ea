package httpapi

import (
	"github.com/draftgate/draftgate/adapters/access"
	rules "github.com/draftgate/draftgate/domain/catalog"
)

// who says which callers may use a route.
type who = access.Rule

func roles(roles ...access.Role) who { return who{Roles: roles} }

// serverWide is for a route that tells of every workspace.
func serverWide(roles ...access.Role) who { return who{Roles: roles, ServerWide: true} }

var (
	anyone    = who{Anyone: true}
	producers = access.Producers
	approvers = roles(access.Approver)
	editors   = roles(access.Producer, access.Approver)
	readers   = access.Readers
	watchers  = access.Watchers
	stoppers  = who{Roles: []access.Role{access.Producer, access.Viewer, access.Approver}, ViewToken: true}
)

type route struct {
	pattern string
	who     who
	handle  func(*API, *call) error
}

// routes says who may do what. The checks, the docs and their tests all come from it.
var routes = []route{
	{"POST /v1/generations", producers, (*API).open},
	{"GET /v1/generations", readers, (*API).list},
	{"GET /v1/generations/{id}", readers, (*API).show},
	{"POST /v1/generations/{id}/events", producers, (*API).events},
	{"POST /v1/generations/{id}/stream", producers, (*API).stream},
	{"GET /v1/generations/{id}/draft", watchers, (*API).draft},
	{"GET /v1/sessions/{session}/draft", watchers, (*API).sessionDraft},
	{"POST /v1/generations/{id}/cancel", stoppers, (*API).cancel},
	{"GET /v1/generations/{id}/history", readers, (*API).history},
	{"POST /v1/generations/{id}/versions", editors, (*API).revise},
	{"POST /v1/generations/{id}/retract", editors, (*API).retract},
	{"GET /v1/committed", access.Consumers, (*API).committed},
	{"GET /nats", anyone, (*API).webSocket},

	{"GET /v1/actions", who{Roles: readers.Roles, Relayed: true}, (*API).listActions},
	{"GET /v1/actions/{id}", readers, (*API).showAction},
	{"POST /v1/actions/{id}/approve", approvers, (*API).approve},
	{"POST /v1/actions/{id}/deny", approvers, (*API).deny},
	{"POST /v1/actions/{id}/resolve", approvers, (*API).resolve},
	{"POST /v1/actions/{id}/compensate", approvers, (*API).compensate},

	{"GET /v1/policies", roles(access.Developer), (*API).listPolicies},
	{"GET /v1/policies/{name}", roles(access.Developer), (*API).showPolicy},
	{"PUT /v1/policies/{name}", roles(access.Developer), (*API).savePolicy},
	{"POST /v1/guardrails/test", roles(access.Developer), (*API).testPolicy},
	{"POST /v1/guardrails/eval", roles(access.Developer), (*API).evaluatePolicy},
	{"GET /v1/matches", roles(access.Producer, access.Viewer, access.Consumer, access.Approver, access.Auditor, access.Developer), (*API).matches},

	{meRoute, who{Roles: rules.Roles, ViewToken: true}, (*API).me},
	// A view token can cancel, so its maker must be able to.
	{"POST /v1/view-tokens", roles(stoppers.Roles...), (*API).viewToken},
	{"GET /v1/keys", roles(), (*API).listKeys},
	{"POST /v1/keys", roles(), (*API).createKey},
	{"PATCH /v1/keys/{name}", roles(), (*API).pinKey},
	{"DELETE /v1/keys/{name}", roles(), (*API).revokeKey},

	{"POST /v1/generations/{id}/erase", roles(), (*API).erase},
	{"POST /v1/erasures", roles(), (*API).erasePrincipal},
	{"GET /v1/audit/export", roles(access.Auditor), (*API).export},
	{"GET /v1/actions/{id}/records", roles(access.Auditor), (*API).registerRecords},
	{"GET /v1/generations/{id}/records", roles(access.Auditor), (*API).records},
	{"GET /v1/ledger", serverWide(), (*API).ledger},

	{"POST /v1/reload", serverWide(), (*API).reload},
	{"GET /v1/overview", readers, (*API).overview},
	{"GET /healthz", anyone, (*API).health},
	{"GET /readyz", anyone, (*API).ready},
	{"GET /schemas/{name}", anyone, (*API).schema},
	{"GET /metrics", serverWide(access.Auditor, access.Developer), (*API).metrics},
	{"GET /debug/heap", serverWide(), (*API).heap},
	{"GET /v1/backup", serverWide(), (*API).backup},
}

// Routes lists every method and path, as http.ServeMux writes them.
func Routes() (patterns []string) {
	for _, r := range routes {
		patterns = append(patterns, r.pattern)
	}
	return patterns
}

// Access is the routes' part of the access table.
func Access() (rows []access.Row) {
	for _, r := range routes {
		rows = append(rows, access.Row{What: r.pattern, Rule: r.who})
	}
	return rows
}

// RouteRoles has the roles, beside admin, that may use each route.
func RouteRoles() map[string][]access.Role {
	byPattern := map[string][]access.Role{}
	for _, r := range routes {
		byPattern[r.pattern] = r.who.Roles
	}
	return byPattern
}
