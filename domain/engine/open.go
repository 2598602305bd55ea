package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/policy"
)

// Open begins a generation, and returns once that is stored. If it had begun
// before with the same fields, created is false; with others, the error has
// CodeConflict.
func (e *Engine) Open(ctx context.Context, key domain.Key, fields event.Open) (view generation.View, created bool, err error) {
	a, err := e.ask(ctx, Question{Key: key, Open: &fields})
	if err == nil {
		view, err = e.view(ctx, key, a)
	}
	return view, a.Created, err
}

// open returns the generation's runner, if it still has one.
func (e *Engine) open(key domain.Key, fields event.Open) (r *runner, created bool, err error) {
	fields, err = e.resolve(key, fields)
	for err == nil && r == nil {
		var first *event.Open
		if first, err = e.fieldsOf(key); first != nil {
			if err := generation.SameOpen(key, *first, fields); err != nil {
				return nil, false, err
			}
			return e.find(key), false, nil
		} else if err == nil {
			r, err = e.create(key, fields, nil)
		}
	}
	return r, r != nil, err
}

// create begins a generation when its turn has come, or returns nil if someone else just has.
func (e *Engine) create(key domain.Key, fields event.Open, call *Call) (*runner, error) {
	if err := e.door.Enter(e.Crew.Intake); err != nil {
		return nil, err
	}
	r, err := e.createNow(key, fields, call)
	if r == nil {
		e.door.Leave()
		return nil, err
	}
	e.Crew.Spawn(func() {
		<-r.opened
		e.door.Leave()
	})
	return r, nil
}

func (e *Engine) createNow(key domain.Key, fields event.Open, call *Call) (*runner, error) {
	t, err := e.terms(key, fields)
	if err = cmp.Or(err, e.roomForActions(t.policy, domain.CodeOverloaded), t.contract.Compile()); err != nil {
		return nil, err
	}
	r, _, err := e.claim(key, func() error { return e.welcome(call != nil) })
	if r == nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.fields != nil:
		return nil, nil
	case call != nil:
		r.beginCall(fields, t, call)
	default:
		r.begin(fields, t, time.Now())
	}
	return r, nil
}

// begin takes the open event and stores it in the background, while deltas
// already flow into the buffers.
func (r *runner) begin(fields event.Open, t terms, at time.Time) {
	r.setUp(fields, t)
	r.hear(at)
	cmd := generation.Open{At: at, Fields: fields, Live: r.live}
	if r.call != nil {
		cmd.Node, cmd.Relay, cmd.Charge = r.e.node(), r.call.Relay, r.call.Reserved
	}
	if t.policy != nil {
		cmd.PolicyVersion = t.policy.Version
		// A producer on NATS can be refused only through the ledger.
		if err := r.e.roomForActions(t.policy, domain.CodeLimit); err != nil && r.firstPos != 0 {
			r.refuse(nil, err, at)
		}
		r.drain(at)
	}
	r.e.spawnWrite(r.countOpen(func() error {
		// Here, so that a large schema holds up no other generation of the inbox.
		if err := t.contract.Compile(); err != nil {
			r.mu.Lock()
			r.refuse(nil, err, at)
			r.mu.Unlock()
		}
		return r.record(cmd)
	}), func(err error) {
		if err != nil {
			r.drop(err, 0)
			close(r.opened)
			return
		}
		close(r.opened)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.show()
	})
}

// resolve fills in what an open event leaves to defaults and to its parent.
func (e *Engine) resolve(key domain.Key, fields event.Open) (event.Open, error) {
	fields.Policy = cmp.Or(fields.Policy, policy.Default)
	fields.Source = cmp.Or(fields.Source, event.SourceModel)
	if fields.Parent == "" {
		return fields, nil
	}
	key.ID = fields.Parent
	parent, err := e.fieldsOf(key)
	if parent == nil && err == nil && e.sync(e.Crew.Intake) == nil {
		parent, err = e.fieldsOf(key)
	}
	if parent == nil {
		return fields, cmp.Or(err, domain.Errorf(domain.CodeInvalid, "the parent %s is not a generation", fields.Parent))
	}
	fields.Operation = cmp.Or(fields.Operation, parent.Operation)
	return fields, nil
}

// fieldsOf returns what a generation was opened with, or nil if it was not.
func (e *Engine) fieldsOf(key domain.Key) (*event.Open, error) {
	if r := e.find(key); r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.fields, nil
	}
	s, err := e.cfg.Results.State(key)
	if domain.Is(err, domain.CodeNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &s.Open, nil
}

// terms is what a generation is held to.
type terms struct {
	policy   *policy.Policy
	contract *policy.Contract
}

func (e *Engine) terms(key domain.Key, fields event.Open) (terms, error) {
	p, err := e.cfg.Policies.In(key.Workspace, fields.Policy)
	if err != nil {
		return terms{}, err
	}
	return e.termsUnder(p, key, fields), nil
}

func (e *Engine) termsUnder(p *policy.Policy, key domain.Key, fields event.Open) terms {
	return terms{p, p.Bind(key.ID, fields, e.cfg.Limits)}
}

// AwaitOpens returns once each open event of a principal that has been acknowledged is
// in the ledger.
func (e *Engine) AwaitOpens(ctx context.Context, workspace, principal string) (err error) {
	if e.leading.Load() { // an acknowledged open event may still lie in the inbox
		err = e.catchUp(ctx)
	}
	for _, r := range e.all() {
		r.mu.Lock()
		theirs := r.key.Workspace == workspace && r.fields != nil && r.fields.Principal == principal
		r.mu.Unlock()
		if theirs {
			_ = r.stored(ctx, r.opened) // if it was dropped, there is nothing of it
		}
	}
	return err
}
