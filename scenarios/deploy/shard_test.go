//go:build linux

package deploy_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/cmd/draftgate/node"
	"github.com/draftgate/draftgate/scenarios/chaos/bed"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// addShard edits accounts.conf as docs/cluster.md says, for the workspace acme.
func addShard(conf string) string {
	conf = strings.Replace(conf, "accounts: [DRAFTGATE]", "accounts: [DRAFTGATE, ACME]", 1)
	begin, end := strings.Index(conf, "  DRAFTGATE {"), strings.LastIndex(conf, "}")
	return conf[:end] + strings.NewReplacer(
		"DRAFTGATE {", "ACME {", "account: DRAFTGATE,", "account: ACME,",
		"PRODUCERS", "ACME_PRODUCERS", "VIEWERS", "ACME_VIEWERS", "BACKENDS", "ACME_BACKENDS",
		"user: ", "user: acme-", ".default.", ".acme.",
	).Replace(conf[begin:])
}

func TestTwoShardsShareAServer(t *testing.T) {
	calmly(t, func(t *trial) {
		s := alone(t)
		s.Kill()
		s.Edit(t, "accounts.conf", addShard)
		rig.Check(t, s.Start())
		home := must(join(t, node.Cluster{URL: bed.URL("draftgate", s.Addr)}))(t)
		shard := must(join(t, node.Cluster{URL: "nats://acme-draftgate:" + bed.Password("draftgate") + "@" + s.Addr}))(t)
		if strings.Contains(shard.Log(), "cannot be read") {
			t.Error("the shard cannot check sync_interval")
		}
		key := "Authorization: Bearer " + shard.Must(t, "POST", "/v1/keys", `{"name":"app","workspace":"acme","roles":["admin"]}`).Get("token").Str
		connect := func(role string) *rig.NATS {
			nc := must(nats.Connect(s.Addr, nats.UserInfo("acme-"+role, bed.Password(role)), nats.Timeout(rig.Patience)))(t)
			t.Cleanup(nc.Close)
			return &rig.NATS{Conn: nc}
		}

		viewer := connect("viewer")
		frames := must(viewer.SubscribeSync("draftgate.draft.acme.g2"))(t)
		rig.Check(t, viewer.Flush())
		must(connect("producer").Request("draftgate.in.acme.g2", []byte(rig.Lines(rig.Answer("{}", "Sharded.")...)), rig.Patience))(t)
		want(t, shard.Must(t, "GET", path("g2")+"?wait=25s", "", key), "result.text", "Sharded.")
		must(frames.NextMsg(rig.Patience))(t)
		want(t, shard.Must(t, "GET", "/v1/committed", "", key), "records.#.generation", `["g2"]`)

		if reply := must(home.Try("GET", path("g2"), "", key))(t); reply.Status != http.StatusUnauthorized {
			t.Errorf("on the other shard, the key got %v", reply)
		}
		if strings.Contains(home.Must(t, "GET", "/v1/ledger", "").Body, "acme") {
			t.Error("the other shard's ledger has heard of the workspace")
		}
	})
}
