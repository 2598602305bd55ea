package node

import (
	"github.com/draftgate/draftgate/adapters/checker"
	"github.com/draftgate/draftgate/domain/engine"
)

func (n *Node) checker() engine.Checker {
	c := checker.New(n.upstreams)
	n.onClose(c.Close)
	return c
}
