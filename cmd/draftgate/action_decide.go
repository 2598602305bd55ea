package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain/action"
	"github.com/draftgate/draftgate/domain/event"
)

// person holds the flag of every command whose user is named in a history.
type person struct {
	Actor string `help:"Who decides. The default is your user name." placeholder:"NAME"`
}

func (p person) by(note string) client.By {
	if me, err := user.Current(); err == nil {
		p.Actor = cmp.Or(p.Actor, me.Username)
	}
	return client.By{Actor: p.Actor, Note: note}
}

// decision holds what the commands that decide on an action share.
type decision struct {
	remote
	ID string `arg:"" help:"The action."`
	person
	Note string `help:"Why, for the action's history." placeholder:"TEXT"`
}

// report prints the action that a decision has returned.
func (d decision) report(t *terminal, a action.Action, err error) error {
	switch {
	case err != nil:
		return err
	case d.JSON:
		return t.json(a)
	}
	t.actionState(a)
	return nil
}

// await waits for an action to come to rest, and fails unless that is in the state want.
func (d decision) await(ctx context.Context, api *client.Client, t *terminal, want action.State) error {
	a, err := api.WaitAction(ctx, d.ID)
	if err = d.report(t, a, err); err == nil && a.State != want {
		return errReported
	}
	return err
}

type approveCmd struct {
	decision
	Yes    bool   `short:"y" help:"Do not ask."`
	Digest string `help:"Approve only if the action still has this digest."`
	Wait   bool   `help:"Wait for the outcome, and exit 0 only if it has succeeded."`
}

func (c *approveCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	a, err := api.Action(ctx, c.ID)
	if err != nil {
		return err
	}
	// With another state or digest the request approves nothing, and the server says why.
	digest := cmp.Or(c.Digest, a.Digest)
	if a.State == action.AwaitingApproval && digest == a.Digest {
		if err := c.confirm(ctx, a, t); err != nil {
			return err
		}
	}
	if a, err = api.Approve(ctx, c.ID, digest, c.by(c.Note)); err == nil && c.Wait {
		return c.await(ctx, api, t, action.Succeeded)
	}
	return c.report(t, a, err)
}

// confirm asks on standard error, so that a redirected output cannot hide what is approved.
func (c *approveCmd) confirm(ctx context.Context, a action.Action, t *terminal) error {
	if c.Yes {
		if !c.JSON {
			t.actionCall(a)
		}
		return nil
	}
	t = newTerminal(os.Stderr)
	t.actionCall(a)
	t.printf("Approve? [y/N] ")
	answer := bufio.NewScanner(os.Stdin)
	select {
	case err := <-background(func() error {
		if !answer.Scan() {
			return errors.New("not approved: no answer came; --yes approves without asking")
		}
		return nil
	}):
		if err != nil {
			t.linef("")
			return err
		}
	case <-ctx.Done():
		return ctx.Err()
	}
	if word := strings.ToLower(string(event.Trim(answer.Bytes()))); word != "y" && word != "yes" {
		return fmt.Errorf("not approved; it goes on waiting, unless you run: draftgate deny %s", a.ID)
	}
	return nil
}

type denyCmd struct {
	decision
	Digest string `help:"Deny only if the action still has this digest."`
}

func (c *denyCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	a, err := api.Deny(ctx, c.ID, c.Digest, c.by(c.Note))
	return c.report(t, a, err)
}

type resolveCmd struct {
	decision
	Outcome action.State `arg:"" enum:"succeeded,failed" help:"succeeded or failed."`
	Result  string       `help:"What the tool would have replied." placeholder:"JSON"`
}

func (c *resolveCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	var result jsontext.Value
	if c.Result != "" {
		if result = jsontext.Value(c.Result); !result.IsValid() {
			return errors.New(`--result must be JSON, such as '{"receipt":"R-1"}'`)
		}
	}
	a, err := api.Resolve(ctx, c.ID, c.Outcome, result, c.by(c.Note))
	return c.report(t, a, err)
}

type compensateCmd struct {
	decision
	Wait bool `help:"Wait for the outcome, and exit 0 only if it is undone."`
}

func (c *compensateCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	a, err := api.Compensate(ctx, c.ID, c.by(c.Note))
	if err == nil && c.Wait {
		return c.await(ctx, api, t, action.Compensated)
	}
	return c.report(t, a, err)
}
