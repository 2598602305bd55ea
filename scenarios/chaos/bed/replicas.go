//go:build linux

package bed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/draftgate/draftgate/scenarios/rig"
)

// survey returns a stream's leader, and the servers whose replicas are behind.
func (b *Bed) survey(nc *rig.NATS, stream string) (leader *Server, behind []*Server, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	s, err := nc.JS.Stream(ctx, stream)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", stream, err)
	}
	if cluster := s.CachedInfo().Cluster; cluster != nil {
		for _, server := range b.Servers {
			if server.Name == cluster.Leader {
				leader = server
			}
			for _, replica := range cluster.Replicas {
				if server.Name == replica.Name && !replica.Current {
					behind = append(behind, server)
				}
			}
		}
	}
	if leader == nil {
		err = fmt.Errorf("%s has no leader", stream)
	}
	return leader, behind, err
}

// Leader waits for a stream to have one. nc is the user draftgate's.
func (b *Bed) Leader(nc *rig.NATS, stream string) (leader *Server, err error) {
	err = Eventually(func() error {
		leader, _, err = b.survey(nc, stream)
		return err
	})
	return leader, err
}

// behind is a server that is behind on any of the streams, if there is one. It fails
// unless the others hold all of them between themselves.
func (b *Bed) behind(nc *rig.NATS, streams []string) (late *Server, err error) {
	for _, stream := range streams {
		_, servers, err := b.survey(nc, stream)
		if err != nil {
			return nil, err
		}
		for _, s := range servers {
			if late != nil && late != s {
				return nil, fmt.Errorf("%s and %s are both behind", late.Name, s.Name)
			}
			late = s
		}
	}
	return late, nil
}

// Level returns once every replica of the streams is up to date. A server that stays
// behind for longer than grace, as a former leader can for minutes, is given an empty
// store, by the steps in docs/cluster.md.
func (b *Bed) Level(nc *rig.NATS, grace time.Duration, streams ...string) (emptied []string, err error) {
	since := time.Now()
	err = Eventually(func() error {
		late, err := b.behind(nc, streams)
		if late == nil {
			return err
		}
		if time.Since(since) > grace && !slices.Contains(emptied, late.Name) {
			emptied, err = append(emptied, late.Name), b.empty(nc, late, streams)
			since = time.Now()
		}
		return errors.Join(fmt.Errorf("%s is behind", late.Name), err)
	})
	return emptied, err
}

func (b *Bed) empty(nc *rig.NATS, s *Server, streams []string) error {
	s.Kill()
	// It may have led other streams, and hold writes that only one other server has.
	err := Eventually(func() error {
		for _, stream := range streams {
			leader, behind, err := b.survey(nc, stream)
			if err != nil || leader == s || slices.ContainsFunc(behind, func(other *Server) bool { return other != s }) {
				return errors.Join(fmt.Errorf("the other two do not yet hold %s", stream), err)
			}
		}
		return nil
	})
	if err == nil {
		err = os.RemoveAll(filepath.Join(s.Store, "jetstream"))
	}
	return errors.Join(err, s.Start())
}
