package node

import "github.com/draftgate/draftgate/domain/engine"

func (n *Node) checker() engine.Checker { return nil }
