package node

import (
	"context"
	"net/http"

	"github.com/draftgate/draftgate/adapters/httpapi"
)

func (n *Node) mountGateway(ctx context.Context, mux *http.ServeMux, api *httpapi.API) error {
	return nil
}
