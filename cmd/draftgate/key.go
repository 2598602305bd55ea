package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/catalog"
)

type keyCreateCmd struct {
	remote
	Name      string          `arg:"" help:"What records will call the key."`
	Roles     []catalog.Role  `required:"" name:"role" aliases:"roles" placeholder:"ROLE" help:"One or more of relay, producer, viewer, consumer, approver, auditor, developer and admin."`
	Workspace string          `help:"Its workspace (default: that of your key)."`
	Policy    string          `help:"Pin it to this policy."`
	Quota     int64           `help:"The tokens that it may spend through the gateway." placeholder:"TOKENS"`
	Per       domain.Duration `help:"The quota's window." default:"24h"`
}

func (c *keyCreateCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	key := catalog.Key{Name: c.Name, Workspace: c.Workspace, Roles: c.Roles, Policy: c.Policy}
	if c.Quota != 0 {
		key.Quota = catalog.Quota{Tokens: c.Quota, Per: time.Duration(c.Per)}
	}
	made, err := api.CreateKey(ctx, key)
	if err != nil {
		return err
	}
	if c.JSON {
		return t.json(made)
	}
	// The token alone goes to standard output, for $(…) or a file.
	notes := newTerminal(os.Stderr)
	notes.linef("Made the key %s in the workspace %s. Its token is shown only now.", made.Name, made.Workspace)
	if made.Inbox != "" {
		notes.linef("Its NATS inbox prefix is %s.", made.Inbox)
	}
	t.linef("%s", made.Token)
	return nil
}

type keyListCmd struct{ remote }

func (c *keyListCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	keys, err := api.Keys(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		return t.json(map[string]any{"keys": keys})
	}
	t.columns(func(t *terminal) {
		t.linef("NAME\tWORKSPACE\tROLES\tPOLICY\tQUOTA\tSOURCE\tREVOKED")
		for _, k := range keys {
			quota, revoked := "-", "-"
			if k.Quota.Tokens > 0 {
				quota = fmt.Sprintf("%d per %v", k.Quota.Tokens, k.Quota.Per)
			}
			if k.RevokedAt != nil {
				revoked = k.RevokedAt.Local().Format(time.DateTime)
			}
			roles := strings.Join(strings.Fields(strings.Trim(fmt.Sprint(k.Roles), "[]")), ",")
			t.linef("%s\t%s\t%s\t%s\t%s\t%s\t%s", k.Name, k.Workspace, roles, cmp.Or(k.Policy, "-"), quota, k.Source, revoked)
		}
	})
	return nil
}

type keyRevokeCmd struct {
	remote
	Name      string `arg:"" help:"The key."`
	Workspace string `help:"Its workspace, if several have a key of this name."`
}

func (c *keyRevokeCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	key, err := api.RevokeKey(ctx, catalog.Ref{Workspace: c.Workspace, Name: c.Name})
	if err != nil {
		return err
	}
	if c.JSON {
		return t.json(key)
	}
	t.linef("The key %s of the workspace %s is revoked.", key.Name, key.Workspace)
	return nil
}
