package event

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain"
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

// end checks an end event and gives it its reason.
func (w wireEnd) end() (*End, error) {
	end := &End{Status: w.Status, FinishReason: w.Reason, ProviderID: w.ProviderID, SHA256: strings.ToLower(w.SHA256)}
	switch w.Status {
	case Completed:
	case Incomplete:
		end.Reason = cmp.Or(domain.Reason(w.Reason), domain.Interrupted)
		end.Detail = fmt.Sprintf("the producer ended the stream as incomplete (%s)", end.Reason)
	case Failed:
		end.Reason = domain.ProviderError
		end.Detail = fmt.Sprintf("the producer ended the stream as failed (%s)", cmp.Or(w.Reason, "no reason given"))
	default:
		return nil, errors.New(`"status" must be completed, incomplete or failed`)
	}
	if sum, err := hex.DecodeString(w.SHA256); err != nil || len(sum) != 0 && len(sum) != 32 {
		return nil, errors.New(`"sha256" must be 64 hexadecimal digits`)
	}
	if kind := w.Usage.Kind(); kind == '{' && len(w.Usage) <= maxUsage {
		end.Usage = w.Usage
	} else if kind != 0 && kind != 'n' {
		return nil, fmt.Errorf(`"usage" must be an object of at most %d bytes`, maxUsage)
	}
	return end, cmp.Or(checkWord("reason", w.Reason), checkWord("provider_id", w.ProviderID))
}

const maxUsage = 16 << 10
