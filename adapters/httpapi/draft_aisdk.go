package httpapi

import (
	"github.com/draftgate/draftgate/adapters/aisdk"
	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/projections/drafts"
)

// messageFormat sends frames as the AI SDK's UI message stream.
type messageFormat struct {
	aisdk.Message
}

func (a *API) aiSDKFormat(c *call) format {
	c.w.Header().Set(aisdk.Header, aisdk.Version)
	return &messageFormat{aisdk.Message{ID: c.key.ID, Calls: func() ([]generation.ToolCall, error) {
		// Arguments are for those who could read them in the result, while it stands.
		if !c.caller.Has(readers.Roles...) {
			return nil, nil
		}
		s, err := a.Engine.State(c.r.Context(), c.key)
		if err != nil || s.Result == nil {
			return nil, err
		}
		return s.Result.ToolCalls, nil
	}}}
}

func (m *messageFormat) events(frames []drafts.Encoded) ([]byte, bool) {
	for _, f := range frames {
		m.Add(decodeFrame(f))
	}
	return m.Take()
}

func (m *messageFormat) cut() []byte {
	m.Cut()
	data, _ := m.Take()
	return data
}
