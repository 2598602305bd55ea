package engine

import (
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/policy"
)

// roomForActions fails with the code if a generation under p could add to too many
// unsettled actions. Each has a driver in memory, and costs about as much as a generation.
func (e *Engine) roomForActions(p *policy.Policy, code domain.Code) error {
	most := e.cfg.Limits.OpenGenerations
	if p == nil || e.Actions.Unsettled() < int64(most) {
		return nil
	}
	for tool := range p.Spec.Tools {
		if p.Run(tool) != nil {
			return domain.Errorf(code, "%d actions are unsettled already (limits.open_generations)", most)
		}
	}
	return nil
}
