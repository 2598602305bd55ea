package policy

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain/guard"
)

// The least that each rule that calls out needs.
const (
	externalRule  = `"type":"external","url":"https://checker.example","secret_env":"SECRET"`
	judgeRule     = `"type":"llm_judge","model":"small","rubric":"No advice."`
	groundingRule = `"type":"grounding","model":"small"`
)

func withGuardrails(t *testing.T, rules ...string) (*Policy, error) {
	t.Helper()
	var spec Spec
	if err := json.Unmarshal([]byte(`{"guardrails":[{`+strings.Join(rules, "},{")+`}]}`), &spec, json.RejectUnknownMembers(true)); err != nil {
		t.Fatal(err)
	}
	return Compile("p", spec)
}

func TestDefaultsOfRulesThatCallOut(t *testing.T) {
	p, err := withGuardrails(t, externalRule+`,"mask_with":"x"`, `"preset":"pii_shield"`, judgeRule, groundingRule)
	if err != nil {
		t.Fatal(err)
	}
	rules := p.Callouts(guard.Output)
	if len(rules) != 3 || len(p.Callouts(guard.Input)) != 2 {
		t.Fatalf("output has %+v, input %+v", rules, p.Callouts(guard.Input))
	}
	if r := rules[1]; r.Name != "llm_judge" || r.Action != guard.Block || r.FailOpen || time.Duration(r.Timeout) != 10*time.Second {
		t.Errorf("%+v", r)
	}
	if rules[0].Action != guard.Mask || *rules[2].Threshold != 0.7 {
		t.Errorf("%+v", rules)
	}
}

func TestAThresholdOfZeroStands(t *testing.T) {
	p, err := withGuardrails(t, groundingRule+`,"threshold":0`)
	if err != nil {
		t.Fatal(err)
	}
	if got := *p.Callouts(guard.Output)[0].Threshold; got != 0 {
		t.Errorf("the threshold is %v", got)
	}
}

func TestWhichRulesHoldTheDraft(t *testing.T) {
	for rule, want := range map[string]bool{
		externalRule:                       true,
		externalRule + `,"action":"mask"`:  true,
		externalRule + `,"fail_open":true`: true,
		externalRule + `,"action":"flag"`:  false,
		judgeRule + `,"stage":"input"`:     false,
		`"preset":"secrets_blocker"`:       false,
	} {
		if p, err := withGuardrails(t, rule); err != nil || p.HoldsDraft() != want {
			t.Errorf("%s: want %t (%v)", rule, want, err)
		}
	}
}

func TestARefusedGuardrailIsNamed(t *testing.T) {
	for rule, want := range map[string]string{
		`"type":"external","secret_env":"S"`:                   "url must be",
		`"type":"external","url":"https://checker.example"`:    "secret_env",
		externalRule + `,"secret_file":"f"`:                    "one of secret_env and secret_file",
		externalRule + `,"model":"small"`:                      "model does not go",
		externalRule + `,"keywords":["a"]`:                     "keywords does not go",
		externalRule + `,"stage":"later"`:                      "stage must be",
		externalRule + `,"action":"warn"`:                      "action must be",
		externalRule + `,"timeout":"3m"`:                       "timeout must be",
		externalRule + `,"action":"mask","except_tools":[""]`:  "except_tools",
		`"type":"llm_judge","model":"small","rubric":" "`:      "needs a rubric",
		`"type":"llm_judge","rubric":"No advice."`:             "needs a model",
		judgeRule + `,"action":"mask"`:                         "block or flag",
		judgeRule + `,"threshold":0.5`:                         "threshold does not go",
		groundingRule + `,"stage":"both"`:                      "stage must be output",
		groundingRule + `,"threshold":70`:                      "between 0 and 1",
		`"type":"keyword","keywords":["a"],"fail_open":true`:   "go only with",
		`"type":"regex","pattern":"a*"`:                        "empty",
		`"type":"regex","pattern":"("`:                         "pattern",
		`"type":"pii","entities":["shoe_size"]`:                "shoe_size",
		`"type":"judge"`:                                       "llm_judge",
		`"type":"judge","model":"small","rubric":"No advice."`: "llm_judge",
	} {
		// The rule before it is not a local one, which must not shift its place.
		_, err := withGuardrails(t, judgeRule, `"name":"mine",`+rule)
		field, ok := errors.AsType[*FieldError](err)
		if !ok || !strings.HasPrefix(field.Error(), `guardrails.1: guardrail "mine": `) || !strings.Contains(field.Error(), want) {
			t.Errorf("%s: want %q, got %v", rule, want, err)
		}
	}
}
