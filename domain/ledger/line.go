package ledger

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// AppendLine writes the entry as one line, {"seq":N,"record":…}, with the record
// byte for byte. One that is too damaged to stand there is written as a string,
// and one that is lost as null.
func (e Entry) AppendLine(out []byte) []byte {
	out = append(strconv.AppendUint(append(out, `{"seq":`...), e.Seq, 10), `,"record":`...)
	switch {
	case e.Data == nil:
		out = append(out, "null"...)
	case jsontext.Value(e.Data).IsValid() && !bytes.ContainsAny(e.Data, "\r\n"):
		out = append(out, e.Data...)
	default:
		out, _ = jsontext.AppendQuote(out, e.Data) // broken characters are replaced
	}
	return append(out, "}\n"...)
}

// ParseLine reads what AppendLine wrote.
func ParseLine(line []byte) (Entry, error) {
	var parsed struct {
		Seq    uint64         `json:"seq"`
		Record jsontext.Value `json:"record"`
	}
	if err := json.Unmarshal(line, &parsed); err != nil || parsed.Seq == 0 {
		return Entry{}, errors.New(`the line is not {"seq":N,"record":…}`)
	}
	return Entry{Seq: parsed.Seq, Data: parsed.Record}, nil
}
