//go:build linux

package deploy_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/draftgate/draftgate/cmd/draftgate/node"
	"github.com/draftgate/draftgate/scenarios/chaos/bed"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// alone starts one server without the cluster block, and with each pattern of the
// pairs replaced in its files.
func alone(t *trial, pairs ...string) *bed.Server {
	s := bed.NewServer(t, "alone")
	pairs = append(pairs, `(?s)\ncluster \{.*?\n\}`, "")
	for i := 0; i < len(pairs); i += 2 {
		for _, file := range []string{"nats.conf", "accounts.conf"} {
			s.Edit(t, file, func(text string) string {
				return regexp.MustCompile(pairs[i]).ReplaceAllLiteralString(text, pairs[i+1])
			})
		}
	}
	rig.Check(t, s.Start())
	return s
}

// join starts a node in this process, and has it commit something.
func join(t *trial, cluster node.Cluster) (*rig.Server, error) {
	n := must(rig.New(t.TempDir(), ""))(t)
	t.Cleanup(func() { rig.Check(t, n.Close()) })
	t.logs = append(t.logs, n.Log)
	n.Tune = func(o *node.Options) { o.Cluster = cluster }
	err := n.Start()
	if err == nil {
		want(t, n.Must(t, "POST", path("g1")+"/events", rig.Lines(rig.Answer("{}", "Hello.")...)), "result.text", "Hello.")
	}
	return n, err
}

func wantRefusal(t *trial, cluster node.Cluster, words string) {
	t.Helper()
	if _, err := join(t, cluster); err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "secret-of") {
		t.Errorf("the start gave %v, where it should say %q and no password", err, words)
	}
}

func TestTheStartNamesWhatToChange(t *testing.T) {
	calmly(t, func(t *trial) {
		for without, words := range map[string]string{
			"max_payload: 8MB":      "set `max_payload: 8MB`",
			"sync_interval: always": "alone acknowledges writes before they are on disk: set `sync_interval: always`",
			"jetstream: enabled":    "enable it on the servers and for this account",
		} {
			t.Run(without, func(t *trial) {
				wantRefusal(t, node.Cluster{URL: bed.URL("draftgate", alone(t, without, "").Addr)}, words)
			})
		}
		t.Run("too little room", func(t *trial) {
			s := alone(t, "\n  store_dir", "\n  max_file_store: 1MB\n  store_dir")
			wantRefusal(t, node.Cluster{URL: bed.URL("draftgate", s.Addr)}, "lower those, or raise `max_file_store`")
		})
		t.Run("a wrong password", func(t *trial) {
			wantRefusal(t, node.Cluster{URL: bed.URL("nobody", alone(t).Addr)}, "Authorization Violation")
		})
		t.Run("settings that cannot be read", func(t *trial) {
			s := alone(t, `imports: .*VARZ.*`, "")
			if log := must(join(t, node.Cluster{URL: bed.URL("draftgate", s.Addr)}))(t).Log(); !strings.Contains(log, "export $SYS.REQ.SERVER.PING.VARZ") {
				t.Errorf("there is no warning in %s", log)
			}
		})
	})
}

func TestNodesShareOneServerThatRestarts(t *testing.T) {
	calmly(t, func(t *trial) {
		s := alone(t)
		cluster := node.Cluster{URL: bed.URL("draftgate", s.Addr)}
		first, second := must(join(t, cluster))(t), must(join(t, cluster))(t)
		if log := first.Log() + second.Log(); strings.Contains(log, "level=WARN") {
			t.Errorf("there are warnings: %s", log)
		}
		events := rig.Answer("{}", "Before, ", "and after.")
		first.Must(t, "POST", path("g2")+"/events", rig.Lines(events[:2]...))
		s.Kill()
		rig.Check(t, s.Start())
		// A stream in memory would have gone with the server, and no lease could be renewed.
		nc := (&bed.Bed{Servers: []*bed.Server{s}}).Connect(t, "draftgate")
		rig.Check(t, rig.Eventually(func() error {
			if leases, err := nc.JS.Stream(t.Context(), "DRAFTGATE_NODES"); err != nil || leases.CachedInfo().State.Msgs != 2 {
				return errors.Join(errors.New("there are not two leases"), err)
			}
			return nil
		}))
		want(t, second.Must(t, "POST", path("g2")+"/events", rig.Lines(events[2:]...)), "result.text", "Before, and after.")
	})
}

func TestMutualTLS(t *testing.T) {
	calmly(t, func(t *trial) {
		cert, key := selfSigned(t)
		s := alone(t, "\nmax_payload", fmt.Sprintf("\ntls {cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true}\nmax_payload", cert, key))
		url := bed.URL("draftgate", s.Addr)
		wantRefusal(t, node.Cluster{URL: url, Cert: cert, Key: key}, "unknown authority")
		wantRefusal(t, node.Cluster{URL: url, CA: cert}, "connecting to --nats-url")
		must(join(t, node.Cluster{URL: url, CA: cert, Cert: cert, Key: key}))(t)
	})
}

// selfSigned makes a certificate for the loopback address that is its own authority.
func selfSigned(t *trial) (certFile, keyFile string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}, IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = "draftgate test"
	cert := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))(t)
	return save(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})),
		save(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))(t)}))
}

func save(t *trial, data []byte) string {
	file := filepath.Join(t.TempDir(), "file")
	rig.Check(t, os.WriteFile(file, data, 0o600))
	return file
}

func TestACredentialsFile(t *testing.T) {
	calmly(t, func(t *trial) {
		operator, system, account, user := must(nkeys.CreateOperator())(t), must(nkeys.CreateAccount())(t), must(nkeys.CreateAccount())(t), must(nkeys.CreateUser())(t)
		name := func(key nkeys.KeyPair) string { return must(key.PublicKey())(t) }
		claims := jwt.NewAccountClaims(name(account))
		claims.Limits.DiskStorage, claims.Limits.MemoryStorage = jwt.NoLimit, jwt.NoLimit
		s := alone(t, `include "accounts.conf"`, fmt.Sprintf("operator: %q, system_account: %s, resolver: MEMORY, resolver_preload: {%[2]s: %q, %s: %q}",
			must(jwt.NewOperatorClaims(name(operator)).Encode(operator))(t),
			name(system), must(jwt.NewAccountClaims(name(system)).Encode(operator))(t),
			name(account), must(claims.Encode(operator))(t)))
		creds := must(jwt.FormatUserConfig(must(jwt.NewUserClaims(name(user)).Encode(account))(t), must(user.Seed())(t)))(t)
		wantRefusal(t, node.Cluster{URL: s.Addr}, "Authorization Violation")
		must(join(t, node.Cluster{URL: s.Addr, Creds: save(t, creds)}))(t)
	})
}
