package strictjson_test

import (
	"testing"

	"github.com/draftgate/draftgate/domain/strictjson"
)

// Idempotency keys are hashes of these very bytes.
func TestCanonical(t *testing.T) {
	for want, spellings := range map[string][]string{
		`4e1`:                     {`40`, `40.0`, `4e1`, `4E+1`, `400e-1`, `0.040e3`},
		`-15e-1`:                  {`-1.5`, `-1.50`},
		`0e0`:                     {`0`, `-0`, `0.00`, `-0e7`},
		`9007199254740993e0`:      {`9007199254740993`},
		`10000000000000001e-17`:   {`0.10000000000000001`},
		`1e400`:                   {`10e399`},
		`"40.0"`:                  {`"40.0"`, `"\u0034\u0030.0"`},
		`"é/<😀\n\u0001\""`:        {`"\u00E9\/\u003c\ud83d\ude00\u000a\u0001\u0022"`},
		`[2e0,1e0,null,true]`:     {`[2,1,null,true]`},
		`{"a":{"x":1e0,"y":[]}}`:  {`{"a":{"y":[],"x":1}}`, `{ "a" : { "x" : 1.0 , "y" : [ ] } }`},
		`{"1":1e0,"a":"","b":{}}`: {`{"b":{},"\u0061":"","1":1}`},
	} {
		for _, text := range spellings {
			value := []byte(text)
			if got := strictjson.Canonical(value); string(got) != want || string(value) != text {
				t.Errorf("Canonical(%s) = %s and left %s, want %s", text, got, value, want)
			}
		}
	}
}
