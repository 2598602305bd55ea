package node

import (
	"net/http"

	"github.com/draftgate/draftgate/adapters/browser"
	"github.com/draftgate/draftgate/adapters/console"
	"github.com/draftgate/draftgate/adapters/httpapi"
)

func (n *Node) mountConsole(mux *http.ServeMux) error {
	mux.HandleFunc("GET /draftgate.js", browser.Serve)
	if n.opts.MountDemo != nil {
		n.opts.MountDemo(mux)
	}
	n.signIn = console.NewSignIn(n.Token)
	return console.Mount(mux, httpapi.RouteRoles(), n.signIn)
}

// SignInLink returns the address of a page that signs in with the admin key, once.
func (n *Node) SignInLink(path string) string { return n.URL + path + n.signIn.Fragment() }
