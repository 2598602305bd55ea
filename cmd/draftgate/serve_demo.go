package main

import "github.com/draftgate/draftgate/cmd/draftgate/node"

type demoFlags struct{}

func (f demoFlags) prepareDemo(opts *node.Options) (stop func(), err error) { return func() {}, nil }

func (f demoFlags) announceConsole(t *terminal, n *node.Node) {}
