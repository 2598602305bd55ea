package node

import (
	"context"
	"net/http"
	"time"

	"github.com/draftgate/draftgate/adapters/datadir"
	"github.com/draftgate/draftgate/adapters/gateway"
	"github.com/draftgate/draftgate/adapters/httpapi"
)

func (n *Node) mountGateway(mux *http.ServeMux, api *httpapi.API) error {
	secret, err := n.dir.Secret(datadir.ThinkingSecret)
	if err != nil {
		return err
	}
	g, err := gateway.New(gateway.Config{
		Engine: api.Engine, Charges: api.Results, Keys: api.Keys, Upstreams: n.upstreams,
		Policies: api.Policies, Limits: api.Limits, Secret: secret, Heartbeat: api.Heartbeat, Log: api.Log,
	})
	if err != nil {
		return err
	}
	g.Mount(mux)
	n.shareQuotas(g)
	context.AfterFunc(api.Serving, func() { time.AfterFunc(n.opts.Drain, g.Interrupt) })
	n.onClose(g.Close)
	return nil
}
