//go:build linux

package recovery_test

import (
	"os"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/cmd/draftgate/node"
	"github.com/draftgate/draftgate/scenarios/chaos/bed"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestARestoreMovesAServerToACluster(t *testing.T) {
	w := newWorld(t)
	var urls []string
	for _, server := range bed.New(t, 3, 0, "").Start(t).Servers {
		urls = append(urls, bed.URL("draftgate", server.Addr))
	}
	url := strings.Join(urls, ",")
	w.loseAndRestore(func(file string) *rig.Server {
		// The node has a folder of its own, so all that it knows comes from the cluster.
		s, data := w.stopped(), t.TempDir()
		s.Tune = func(o *node.Options) { o.Cluster.URL = url }
		dieHalfway(t, file, data, url)
		if err := s.Start(); err == nil || !strings.Contains(err.Error(), "has not finished") {
			t.Fatalf("serving gives %v", err)
		}
		rig.Check(t, os.RemoveAll(s.Data))
		fails(t, nil, "has not finished", "restore", file, "--data", t.TempDir(), "--nats-url", url)
		succeeds(t, nil, "restore", file, "--data", data, "--nats-url", url)
		fails(t, nil, "hold data already", "restore", file, "--data", t.TempDir(), "--nats-url", url)
		rig.Check(t, s.Start())
		return s
	})
}
