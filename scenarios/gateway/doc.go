// Package gateway has the tests that use the gateway with the providers' own SDKs
// and with recorded streams. They are in one package since the SDKs are slow to compile.
package gateway
