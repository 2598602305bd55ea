package strictjson_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/domain/strictjson"
)

func TestParseDropsOnlyWhiteSpace(t *testing.T) {
	for text, want := range map[string]string{
		" {\r\n\t\"b\": 1, \"a\": [ true, null ] }\n":              `{"b":1,"a":[true,null]}`,
		`[9007199254740993, 40.0, -0, 1E400, 0.10000000000000001]`: `[9007199254740993,40.0,-0,1E400,0.10000000000000001]`,
		`" a \u0062 \ud83d\ude00 <é> "`:                            `" a \u0062 \ud83d\ude00 <é> "`,
		`[{"a":1}, {"a":2}]`:                                       `[{"a":1},{"a":2}]`,
		`7 `:                                                       `7`,
	} {
		if got, err := strictjson.Parse(text, 8); err != nil || string(got) != want {
			t.Errorf("Parse(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestParseRepairsNothingAndQuotesNothing(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                          "no value",
		`{"secret":`:                   "ends before",
		`"secret`:                      "ends before",
		`{"secret":1,"secret":2}`:      "repeated at byte 12",
		`{"secret":1,"\u0073ecret":2}`: "repeated",
		`{} secret`:                    "more follows the value at byte 2",
		`{}{}`:                         "more follows",
		`01`:                           "more follows",
		`{"secret":1,}`:                "broken",
		`{'secret':1}`:                 "broken",
		`[NaN]`:                        "broken",
		`"secret\ud83d."`:              "broken",
		"\"secret\xff\"":               "broken",
		"\"secret\n\"":                 "broken",
		"```json\n{}\n```":             "broken at byte 0",
	} {
		_, err := strictjson.Parse(text, 8)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "ecret") {
			t.Errorf("Parse(%q): %v; want %q", text, err, want)
		}
	}
}

func TestEveryCutOfAnObjectIsRefused(t *testing.T) {
	const whole = `{"a":[1.5e3,"é\u00e9",{"b":null}],"c":true}`
	for n := range len(whole) {
		if got, err := strictjson.Parse(whole[:n], 8); err == nil {
			t.Errorf("%q passed as %s", whole[:n], got)
		}
	}
}

func TestDepth(t *testing.T) {
	if _, err := strictjson.Parse(`[{"a":[]}]`, 3); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	for _, text := range []string{`[{"a":[[]]}]`, strings.Repeat("[", 1<<20)} {
		if _, err := strictjson.Parse(text, 3); !errors.Is(err, strictjson.ErrTooDeep) {
			t.Errorf("past the limit: %v", err)
		}
	}
}
