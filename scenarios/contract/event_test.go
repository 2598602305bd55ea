package contract

import (
	"strings"
	"testing"

	"github.com/draftgate/draftgate/domain/event"
)

func TestTheSchemaAndTheDecoderJudgeEventsAlike(t *testing.T) {
	d := load(t)
	schema := d.schema(d.at("event.schema.json"))
	judge := func(line string) (bySchema, byDecoder bool) {
		_, err := event.Decode([]byte(line), 1<<20)
		return schema.Validate(d.parse("the event", line)) == nil, err == nil
	}
	const open, delta, end = `{"seq":0,"type":"open"`, `{"seq":1,"type":"delta"`, `{"seq":1,"type":"end","status":"completed"`
	x := func(n int) string { return `"` + strings.Repeat("a", n) + `"` }

	for want, lines := range map[bool][]string{
		true: {
			open + `}`, open + `,"source":"human","parent":"g-1_A"}`, open + `,"session":` + x(event.MaxLabel) + `}`,
			open + `,"tools":{"pay":{"type":"object"}},"schema":true,"sources":["a"],"metadata":{"k":"v"}}`,
			delta + `}`, delta + `,"text":"\ud83d"}`, delta + `,"kind":"reasoning","item":"é","last":true}`,
			delta + `,"kind":"tool_call","name":"pay","call_id":` + x(event.MaxWord) + `}`, delta + `,"name":"","call_id":null}`,
			`{"type":"delta","\u0074ext":"a","seq":9223372036854775807}`,
			end + `}`, end + `,"sha256":` + x(64) + `,"usage":{"tokens":1},"provider_id":"p"}`, end + `,"sha256":` + strings.ToUpper(x(64)) + `}`,
			`{"seq":1,"type":"end","status":"incomplete","reason":"length"}`, `{"seq":1,"type":"end","status":"failed"}`,
		},
		false: {
			`[]`, `null`, `"open"`, `{}`, `{"seq":1}`, `{"type":"delta"}`, `{"seq":1,"type":"Delta"}`,
			`{"seq":1,"type":"open"}`, `{"seq":0,"type":"delta"}`, `{"seq":0,"type":"end","status":"completed"}`,
			`{"seq":-1,"type":"delta"}`, `{"seq":1.5,"type":"delta"}`, `{"seq":"1","type":"delta"}`, `{"seq":9223372036854775808,"type":"delta"}`,
			open + `,"id":"g"}`, open + `,"source":"robot"}`, open + `,"parent":"a.b"}`, open + `,"parent":` + x(129) + `}`,
			open + `,"session":` + x(event.MaxLabel+1) + `}`, open + `,"metadata":{"k":1}}`, open + `,"sources":[1]}`,
			delta + `,"txt":"a"}`, delta + `,"":1}`, delta + `,"kind":"image"}`, delta + `,"name":"pay"}`, delta + `,"kind":"text","call_id":"c"}`,
			delta + `,"item":` + x(event.MaxWord+1) + `}`, delta + `,"item":"a\n"}`, delta + `,"item":"\u0085"}`,
			`{"seq":1,"type":"end"}`, `{"seq":1,"type":"end","status":"done"}`, end + `,"sha256":` + x(62) + `}`, end + `,"usage":[]}`,
		},
	} {
		for _, line := range lines {
			if bySchema, byDecoder := judge(line); bySchema != want || byDecoder != want {
				t.Errorf("%.200s: valid by the schema: %t, by the decoder: %t, want %t", line, bySchema, byDecoder, want)
			}
		}
	}

	// Every field of any event, in each type of event, with each sort of value.
	for name := range shapeOf(anyOf(schema), everyBranch).fields {
		for _, start := range []string{open, delta, delta + `,"kind":"tool_call"`, end} {
			for _, value := range []string{`null`, `""`, `"a"`, `"a b"`, `"\t"`, x(300), x(2000), `1`, `true`, `[]`, `[null]`, `{}`, `{"a":null}`} {
				line := start + `,"` + name + `":` + value + `}`
				if bySchema, byDecoder := judge(line); bySchema != byDecoder && !strings.Contains(start, `"`+name+`"`) {
					t.Errorf("%.200s: valid by the schema: %t, by the decoder: %t", line, bySchema, byDecoder)
				}
			}
		}
	}

	// JSON Schema cannot say these, so the descriptions do.
	for _, line := range []string{
		`{"seq":1.0,"type":"delta"}`, delta + `,"text":"a","text":"b"}`,
		delta + `,"item":"` + strings.Repeat("é", event.MaxWord) + `"}`, end + `,"usage":{"a":` + x(16<<10) + `}}`,
	} {
		if bySchema, byDecoder := judge(line); !bySchema || byDecoder {
			t.Errorf("%.200s: valid by the schema: %t, by the decoder: %t; only the decoder should refuse it", line, bySchema, byDecoder)
		}
	}
}
