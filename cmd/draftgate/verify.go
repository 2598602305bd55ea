package main

import (
	"context"

	"github.com/draftgate/draftgate/adapters/client"
	"github.com/draftgate/draftgate/domain/ledger"
)

type verifyCmd struct {
	remote
}

func (c *verifyCmd) Run(ctx context.Context, api *client.Client, t *terminal) error {
	var v ledger.Verifier
	last, err := api.Ledger(ctx, v.Add)
	if err != nil {
		return err
	}
	v.Reach(last)
	sound := len(v.Problems) == 0
	if c.JSON {
		err = t.json(map[string]any{"ok": sound, "records": v.Records, "chains": v.Chains(), "last_seq": last, "problems": v.Problems})
	} else {
		t.problems(v.Problems)
		scope := count(v.Records, "record") + " in " + count(v.Chains(), "chain")
		if sound {
			t.linef("%s: %s, none changed or missing", t.paint(green, "✓ verified"), scope)
		} else {
			t.linef("The ledger has %s among %s.", count(len(v.Problems), "problem"), scope)
		}
	}
	if err == nil && !sound {
		return errReported
	}
	return err
}

func (t *terminal) problems(problems []ledger.Problem) {
	for _, p := range problems {
		t.linef("%s %s", t.paint(red, "✗"), p)
	}
}
