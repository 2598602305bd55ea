package main

import "github.com/draftgate/draftgate/cmd/draftgate/node"

type clusterFlags struct{}

func (f clusterFlags) cluster() node.Cluster { return node.Cluster{} }
