// Package bed runs draftgate nodes and NATS servers as real processes on loopback,
// with the configuration in scenarios/deploy, and has the means to harm them. It
// needs Linux.
package bed
