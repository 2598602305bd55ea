package node

import (
	"net/http"

	"github.com/draftgate/draftgate/adapters/browser"
	"github.com/draftgate/draftgate/adapters/console"
	"github.com/draftgate/draftgate/adapters/httpapi"
)

// Demo holds what the node serves to browsers beside the console.
type Demo struct {
	// Mount adds the routes of serve --demo.
	Mount func(*http.ServeMux)
}

func (n *Node) mountConsole(mux *http.ServeMux) error {
	mux.HandleFunc("GET /draftgate.js", browser.Serve)
	if n.opts.Demo.Mount != nil {
		n.opts.Demo.Mount(mux)
	}
	n.signIn = console.NewSignIn(n.Token)
	return console.Mount(mux, httpapi.RouteRoles(), n.signIn)
}

// SignInLink returns the address of a page that signs in with the admin key, once.
func (n *Node) SignInLink(path string) string { return n.URL + path + n.signIn.Fragment() }
