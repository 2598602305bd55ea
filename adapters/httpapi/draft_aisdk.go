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

func (s *draftStream) speakAISDK(c *call) {
	c.w.Header().Set(aisdk.Header, aisdk.Version)
	// Arguments are for those who could read them in the result, while it stands.
	mayRead := readers.Admit(c.caller) == nil
	s.format = &messageFormat{aisdk.Message{ID: s.key.ID, Calls: func() ([]generation.ToolCall, error) {
		if !mayRead {
			return nil, nil
		}
		state, err := s.api.Engine.State(s.ctx, s.key)
		if err != nil || state.Result == nil {
			return nil, err
		}
		return state.Result.ToolCalls, nil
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
