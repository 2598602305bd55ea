package httpapi

import "github.com/draftgate/draftgate/adapters/access"

var consoleRoutes = []route{
	{"GET /v1/overview", readers, (*API).overview},
}

// RouteRoles has the roles, beside admin, that may use each route.
func RouteRoles() map[string][]access.Role {
	byPattern := map[string][]access.Role{}
	for _, r := range routes {
		byPattern[r.pattern] = r.who.Roles
	}
	return byPattern
}
