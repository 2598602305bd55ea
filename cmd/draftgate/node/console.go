package node

import (
	"net/http"

	"github.com/draftgate/draftgate/adapters/httpapi"
)

// Demo holds what serve --demo adds.
type Demo struct{}

func (n *Node) mountConsole(mux *http.ServeMux, api *httpapi.API) error { return nil }
