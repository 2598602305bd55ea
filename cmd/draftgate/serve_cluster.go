package main

import "github.com/draftgate/draftgate/cmd/draftgate/node"

// clusterFlags name external NATS servers, in place of the embedded one.
type clusterFlags struct {
	NATSURL   string `name:"nats-url" env:"DRAFTGATE_NATS_URL" group:"Cluster" placeholder:"URL" help:"External NATS servers, with commas between. It may hold user:password@."`
	NATSCreds string `name:"nats-creds" group:"Cluster" placeholder:"FILE" type:"existingfile" help:"NATS credentials file."`
	NATSCA    string `name:"nats-ca" group:"Cluster" placeholder:"FILE" type:"existingfile" help:"Certificate of the authority that signed the servers' own."`
	NATSCert  string `name:"nats-cert" group:"Cluster" placeholder:"FILE" type:"existingfile" and:"nats-cert" help:"Client certificate for NATS."`
	NATSKey   string `name:"nats-key" group:"Cluster" placeholder:"FILE" type:"existingfile" and:"nats-cert" help:"Its private key."`
}

func (f clusterFlags) cluster() node.Cluster {
	return node.Cluster{URL: f.NATSURL, Creds: f.NATSCreds, CA: f.NATSCA, Cert: f.NATSCert, Key: f.NATSKey}
}
