package sandbox

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// mainConfig stands in for /etc/nginx/nginx.conf, so that nginx needs no privileges.
const mainConfig = `daemon off; master_process off; pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	include site.conf;
}`

// Proxy puts nginx at Address, with the example's nginx.conf and the certificate
// draftgate.crt in Dir. Commands then reach draftgate through it.
func (s *Sandbox) Proxy() error {
	site, err := os.ReadFile(filepath.Join(s.Source, "nginx.conf"))
	if err != nil {
		return err
	}
	local := strings.NewReplacer("listen 443", "listen "+s.Address, "127.0.0.1:8750", strings.TrimPrefix(s.URL, "http://"),
		"/etc/ssl/certs", s.Dir, "/etc/ssl/private", s.Dir, "/var/log/nginx", s.Dir)
	for name, text := range map[string]string{"nginx.conf": mainConfig, "site.conf": local.Replace(string(site))} {
		if err := os.WriteFile(filepath.Join(s.Dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.undo = append(s.undo, cancel)
	certificate := filepath.Join(s.Dir, "draftgate.crt")
	out, err := s.Command(ctx, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=sandbox",
		"-addext", "subjectAltName=IP:127.0.0.1", "-keyout", filepath.Join(s.Dir, "draftgate.key"), "-out", certificate).CombinedOutput()
	if err != nil {
		return fmt.Errorf("making a certificate: %w\n%s", err, out)
	}

	path, err := find("nginx")
	if err != nil {
		return err
	}
	nginx := s.Command(ctx, path, "-p", s.Dir, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr = os.Stderr
	if err := nginx.Start(); err != nil {
		return err
	}
	s.undo = append(s.undo, func() { cancel(); _ = nginx.Wait() })
	s.env = append(s.env, "DRAFTGATE_URL=https://"+s.Address, "SSL_CERT_FILE="+certificate, "CURL_CA_BUNDLE="+certificate)
	return rig.Eventually(func() error {
		conn, err := net.Dial("tcp", s.Address)
		if err != nil {
			return fmt.Errorf("nginx has not started: %w", err)
		}
		return conn.Close()
	})
}
