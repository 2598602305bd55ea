// Package deploy holds what runs draftgate on a NATS cluster: the servers'
// configuration, a Dockerfile and a Compose file. Its tests run that configuration
// on real servers.
package deploy

import "embed"

// Config has nats.conf, and the accounts.conf that it includes.
//
//go:embed nats.conf accounts.conf
var Config embed.FS
