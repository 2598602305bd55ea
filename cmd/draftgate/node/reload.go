package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/draftgate/draftgate/adapters/config"
	"github.com/draftgate/draftgate/adapters/upstream"
	"github.com/draftgate/draftgate/adapters/webhook"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/engine/dispatch"
)

// settings are what a reload replaces, beside the catalog's keys and policies.
type settings struct {
	config config.Config
	notify dispatch.Notifier // may be nil
}

func (n *Node) adopt(cfg config.Config) {
	n.current.Store(&settings{cfg, webhook.NewNotifier(n.hooks, cfg.Notify)})
}

func (n *Node) origins() []string { return n.current.Load().config.CORSOrigins }

func (n *Node) upstreams() []upstream.Upstream { return n.current.Load().config.Upstreams }

// notifier tells whoever the configuration names now.
type notifier struct{ *Node }

func (n notifier) Notify(ctx context.Context, id string, a action.Action) error {
	if to := n.current.Load().notify; to != nil {
		return to.Notify(ctx, id, a)
	}
	return nil
}

// Reload reads the configuration and the certificate again, and puts them in force
// whole or not at all. It names the changed settings that need a restart.
func (n *Node) Reload(ctx context.Context) (needRestart []string, err error) {
	n.reloading.Lock()
	defer n.reloading.Unlock()
	if needRestart, err = n.reload(ctx); err != nil {
		err = fmt.Errorf("the old configuration stays in force: %w", err)
		n.opts.Log.Error("the reload failed", "error", err)
	} else if n.opts.Log.Info("reloaded the configuration"); len(needRestart) > 0 {
		n.opts.Log.Warn("some changes take effect only after a restart", "settings", needRestart)
	}
	return needRestart, err
}

func (n *Node) reload(ctx context.Context) (needRestart []string, err error) {
	started := n.opts.Config
	next, err := n.current.Load().config.Reload()
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, domain.Errorf(domain.CodeInvalid, "%v", err)
	} else if err != nil {
		return nil, err
	}
	if next.Limits != started.Limits {
		needRestart = append(needRestart, "limits")
	}
	if next.Retention != started.Retention {
		needRestart = append(needRestart, "retention")
	}
	if err := errors.Join(next.Missing...); err != nil {
		return nil, err
	}
	pair, err := n.readCertificate()
	if err == nil {
		err = n.catalog.Configure(ctx, next)
	}
	if err != nil {
		return nil, err
	}
	n.certificate.Store(pair)
	n.adopt(next)
	return needRestart, nil
}
