package event

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type wireOpen struct {
	Seq  int64 `json:"seq"`
	Type Type  `json:"type"`
	Open
}

type wireDelta struct {
	Seq    int64  `json:"seq"`
	Type   Type   `json:"type"`
	Item   string `json:"item,omitzero"`
	Kind   Kind   `json:"kind,omitzero"`
	CallID string `json:"call_id,omitzero"`
	Name   string `json:"name,omitzero"`
	Text   string `json:"text"`
	Last   bool   `json:"last,omitzero"`
}

type wireEnd struct {
	Seq        int64          `json:"seq"`
	Type       Type           `json:"type"`
	Status     Status         `json:"status"`
	Reason     string         `json:"reason,omitzero"`
	ProviderID string         `json:"provider_id,omitzero"`
	Usage      jsontext.Value `json:"usage,omitzero"`
	SHA256     string         `json:"sha256,omitzero"`
}

// MarshalJSON writes the wire form. A delta's text must be whole characters.
func (ev Event) MarshalJSON() ([]byte, error) {
	switch d, e := ev.Delta, ev.End; ev.Type {
	case TypeOpen:
		return json.Marshal(wireOpen{ev.Seq, ev.Type, *ev.Open}, json.Deterministic(true))
	case TypeEnd:
		return json.Marshal(wireEnd{ev.Seq, ev.Type, e.Status, cmp.Or(e.FinishReason, string(e.Reason)), e.ProviderID, e.Usage, e.SHA256})
	default:
		return json.Marshal(wireDelta{ev.Seq, ev.Type, d.Item, d.Kind, d.CallID, d.Name, d.Text, d.Last})
	}
}
