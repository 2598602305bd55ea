package guard_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain/guard"
)

func TestBadRulesAreRefusedByName(t *testing.T) {
	for fields, want := range map[string]string{
		`"stage":"both"`:                                   "needs a type or a preset",
		`"type":"pii","preset":"pii_shield"`:               "both a type and a preset",
		`"type":"words"`:                                   `unknown type "words"`,
		`"preset":"shield"`:                                `unknown preset "shield"`,
		`"preset":"pii_shield","stage":"out"`:              `unknown stage "out"`,
		`"preset":"pii_shield","action":"deny"`:            `unknown action "deny"`,
		`"preset":"pii_shield","entities":["ip"]`:          "entities does not go with a preset",
		`"preset":"pii_shield","except_tools":[""]`:        "empty name",
		`"type":"keyword","pattern":"a"`:                   "pattern does not go with type keyword",
		`"type":"keyword"`:                                 "at least one keyword",
		`"type":"keyword","keywords":["a","\u200b "]`:      "keyword 2 is blank",
		`"type":"regex"`:                                   "pattern is missing",
		`"type":"regex","pattern":"(a"`:                    "missing closing )",
		`"type":"regex","pattern":"(?=a)"`:                 "invalid pattern",
		`"type":"regex","pattern":"a*"`:                    "matches the empty string",
		`"type":"regex","pattern":"a|\\b"`:                 "matches the empty string",
		`"type":"regex","pattern":"(?:abcdefghijk){1000}"`: "the limit is 10000",
		`"type":"max_chars","max_chars":-1`:                "1 or more",
		`"type":"pii"`:                                     "at least one entity",
		`"type":"pii","entities":["mail"]`:                 `unknown entity "mail": use one of email,`,

		`"preset":"pii_shield","entity_actions":{"iban":"block"}`:                          `entity_actions: unknown entity "iban"`,
		`"preset":"pii_shield","entity_actions":{"ip":"drop"}`:                             `entity_actions: unknown action "drop"`,
		`"type":"pii","custom_entities":[{"pattern":"a"}]`:                                 "its name must be",
		`"type":"pii","custom_entities":[{"name":"x","pattern":"a?"}]`:                     `custom entity "x": invalid pattern`,
		`"type":"pii","custom_entities":[{"name":"x","pattern":"a","checksum":"crc"}]`:     `unknown checksum "crc"`,
		`"type":"pii","entities":["ip"],"custom_entities":[{"name":"ip","pattern":"abc"}]`: "already has an entity",
	} {
		var rule guard.Rule
		if err := json.Unmarshal([]byte(`{"name":"mine",`+fields+`}`), &rule, json.RejectUnknownMembers(true)); err != nil {
			t.Fatal(err)
		}
		_, err := guard.Compile([]guard.Rule{{Preset: "pii_shield"}, rule}, true)
		refusal, ok := errors.AsType[*guard.RuleError](err)
		if !ok || refusal.Index != 1 || !strings.HasPrefix(err.Error(), `guardrail "mine": `) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", fields, err, want)
		}
	}
}

func TestEmpty(t *testing.T) {
	g, _ := guard.Compile(nil, true)
	if !g.Empty(guard.Input) || g.Empty(guard.Output) || !mustCompile(t).Empty(guard.Output) {
		t.Error("the default rule should apply to output alone, and only when asked for")
	}
}
