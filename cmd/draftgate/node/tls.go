package node

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/url"

	"github.com/draftgate/draftgate/domain"
)

func (n *Node) readCertificate() (*tls.Certificate, error) {
	if n.opts.TLSCert == "" && n.opts.TLSKey == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(n.opts.TLSCert, n.opts.TLSKey)
	if err != nil {
		return nil, domain.Errorf(domain.CodeInvalid, "the TLS certificate and key: %v", err)
	}
	return &pair, nil
}

func (n *Node) loadCertificate() error {
	pair, err := n.readCertificate()
	n.certificate.Store(pair)
	return err
}

// tlsConfig is nil without a certificate.
func (n *Node) tlsConfig() *tls.Config {
	if n.certificate.Load() == nil {
		return nil
	}
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return n.certificate.Load(), nil },
	}
}

func (n *Node) warnOfPlainText() {
	addresses := []string{n.URL}
	if n.embedded != nil && n.NATSURL != "" {
		addresses = append(addresses, n.NATSURL)
	}
	for _, address := range addresses {
		if u, err := url.Parse(address); err == nil && n.tlsConfig() == nil && !net.ParseIP(u.Hostname()).IsLoopback() {
			n.opts.Log.Warn(fmt.Sprintf("%s is open to the network without TLS, so keys travel in the clear; give --tls-cert and --tls-key, or put a TLS proxy in front", address))
		}
	}
}
