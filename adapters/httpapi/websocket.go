package httpapi

import (
	"io"
	"net/url"
	"strings"

	"github.com/coder/websocket"

	"github.com/draftgate/draftgate/domain"
)

// webSocket joins a browser to the embedded NATS server, which asks for its token
// as it would on its own port.
func (a *API) webSocket(c *call) error {
	if a.DialNATS == nil {
		return domain.Errorf(domain.CodeNotFound, "this server uses an external NATS cluster; connect to that cluster's WebSocket port")
	}
	if origin := c.r.Header.Get("Origin"); origin != "" && !a.allows(origin) {
		if u, err := url.Parse(origin); err != nil || !strings.EqualFold(u.Host, c.r.Host) {
			return foreignOrigin(origin)
		}
	}
	if !strings.EqualFold(c.r.Header.Get("Upgrade"), "websocket") {
		return domain.Errorf(domain.CodeInvalid, "/nats takes a NATS client over WebSocket")
	}
	socket, err := websocket.Accept(c.w, c.r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // the origin has been checked
	if err != nil {
		return nil // Accept has answered
	}
	ctx, done := a.patient(c)
	defer done()
	browser := websocket.NetConn(ctx, socket, websocket.MessageBinary)
	defer browser.Close()
	server, err := a.DialNATS()
	if err != nil {
		return nil // it is shutting down
	}
	go func() {
		_, _ = io.Copy(server, browser)
		_ = server.Close()
	}()
	_, _ = io.Copy(browser, server)
	return nil
}
