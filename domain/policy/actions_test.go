package policy

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/draftgate/draftgate/domain"
)

const bankRun = `"run":{"url":"https://bank.example","secret_env":"S"}`

// planOf plans a call to a tool with these fields, under the operation "op".
func planOf(t *testing.T, fields, args string) (Plan, *domain.Fault) {
	t.Helper()
	return contract(t, `{"tools":{"t":{`+fields+`}}}`, `{"operation":"op","principal":"u7"}`).Plan(Call{"t", []byte(args)})
}

func TestPlanDefaults(t *testing.T) {
	want := Plan{Intent: "op", Runs: true, NeedsApproval: true, ApprovalTimeout: 24 * time.Hour, Description: `t {"a":1}`}
	if got, fault := planOf(t, bankRun, `{"a":1}`); got != want || fault != nil {
		t.Errorf("got %+v, %v", got, fault)
	}
	if got, fault := planOf(t, ``, `{"a":1}`); got.Runs || got.NeedsApproval || got.Intent != "op" || fault != nil {
		t.Errorf("without run: %+v, %v", got, fault)
	}
}

func TestAKeyGivesTheIntentOrFailsTheCall(t *testing.T) {
	for args, want := range map[string]string{
		`{"k":"17"}`: "17", `{"k":17}`: "17", `{"k":1.7e1}`: "17", `{"k":18446744073709551615}`: "18446744073709551615",
		`{"secret":1}`: "", `{"k":null}`: "", `{"k":1.5}`: "", `{"k":true}`: "", `{"k":["secret"]}`: "", `{"k":1e30}`: "",
	} {
		got, fault := planOf(t, `"key":"args.k"`, args)
		if got.Intent != want || (fault != nil) != (want == "") || fault != nil && (fault.Reason != domain.CheckFailed || strings.Contains(fault.Detail, "secret")) {
			t.Errorf("%s gives %q, %v", args, got.Intent, fault)
		}
	}
}

func TestOnlyAClearNoSkipsApproval(t *testing.T) {
	for _, c := range []struct {
		approval, args string
		want           bool
	}{
		{"args.n > 100", `{"n":100}`, false}, {"args.n > 100", `{"n":100.5}`, true}, {"args.n > 100", `{}`, true},
		{"args.n > 100", `{"n":"1"}`, true}, {"args.n > 100", `{"n":null}`, true}, {"args.n > 100", `{"n":100.00000000000000001}`, true},
		{"args.n", `{"n":false}`, false}, {"args.n", `{"n":0}`, true}, {"args.n", `{"n":[false]}`, true}, {"args.n", `{"n":{}}`, true},
		{"principal != 'u7'", `{}`, false}, {"false", `{}`, false},
	} {
		if got, fault := planOf(t, bankRun+`,"approval":"`+c.approval+`"`, c.args); fault != nil || got.NeedsApproval != c.want {
			t.Errorf("%s on %s gives %v, %v", c.approval, c.args, got.NeedsApproval, fault)
		}
	}
}

func TestModelTextInADescriptionStaysText(t *testing.T) {
	for value, want := range map[string]string{
		`40.50`:                    "40.50",
		`12345678901234567890`:     "12345678901234567890",
		`4e3`:                      "4000",
		`15E-1`:                    "1.5",
		`"{{.other}} <b>é"`:        "{{.other}} <b>é",
		`"1\r\nApproved"`:          `1\r\nApproved`,
		`"\u001b[2K\u202e\u2028"`:  `\x1b[2K\u202e\u2028`,
		`"a\u200bb\u0000\u009b\t"`: `a\u200bb\x00\u009b\t`,
	} {
		if got, fault := planOf(t, bankRun+`,"describe":"Pay {{.v}} EUR"`, `{"v":`+value+`}`); fault != nil || got.Description != "Pay "+want+" EUR" {
			t.Errorf("%s gives %q, %v", value, got.Description, fault)
		}
	}
	got, _ := planOf(t, bankRun+`,"describe":"{{.v}}"`, `{"v":"`+strings.Repeat("é", 1005)+`"}`)
	if want := strings.Repeat("é", 1000) + "… (5 more characters)"; got.Description != want {
		t.Errorf("a long one gives %q", got.Description)
	}
}

func TestADescriptionThatCannotBeMadeFailsTheCall(t *testing.T) {
	for _, describe := range []string{"{{.missing}}", "{{.v.inner}}", "{{index .v 99}}"} {
		if _, fault := planOf(t, bankRun+`,"describe":"`+describe+`"`, `{"v":"secret"}`); fault == nil || strings.Contains(fault.Detail, "secret") {
			t.Errorf("%s gives %v", describe, fault)
		}
	}
}

func TestAFormattedAmountIsRightOrRefused(t *testing.T) {
	for format, want := range map[string]string{"%.2f": "4000.00", "%d": "4000", "%v": "4000", "%s": "4000"} {
		got, fault := planOf(t, bankRun+`,"describe":"{{printf \"`+format+`\" .v}}"`, `{"v":4000}`)
		if fault == nil && got.Description != want {
			t.Errorf("%s shows 4000 as %q", format, got.Description)
		}
	}
}

func TestADescriptionTakesNumbersByTheirValue(t *testing.T) {
	const refused = ""
	args := `{"big":100,"small":9,"same":9.0,"zero":0.00,"tenth":0.1,"text":"4000.00","mark":"5%!","none":null,"yes":true}`
	for describe, want := range map[string]string{
		`{{gt .big .small}} {{le .big .small}} {{lt .small 10}} {{ge .small 9.5}}`: "true false true false",
		`{{eq .small .same}} {{ne .small 9}} {{eq .tenth 1 0.1}} {{eq .zero 0}}`:   "true false true true",
		`{{eq .text "4000.00"}} {{eq .yes true}} {{eq .none "x"}} {{lt "a" "b"}}`:  "true true false true",
		`{{if .zero}}a fee{{else}}free{{end}} {{.zero}} {{printf "%.2f" .zero}}`:   "free 0 0.00",
		`{{printf "%s %d%%!" .mark .big}}`:                                         "5%! 100%!",
		`Pay{{with index . "memo"}} for {{.}}{{end}}`:                              "Pay",
		`{{printf "%.2f" .text}}`:                                                  refused,
		`{{printf "%.2f" .none}}`:                                                  refused,
		`{{printf "%s %s" .text}}`:                                                 refused,
		`{{gt .text 100}}`:                                                         refused,
	} {
		got, fault := planOf(t, bankRun+`,"describe":`+strconv.Quote(describe), args)
		if got.Description != want || (fault != nil) != (want == refused) {
			t.Errorf("%s gives %q, %v", describe, got.Description, fault)
		}
	}
}

func TestAToolThatCannotBeRunIsRefusedAtLoad(t *testing.T) {
	with := func(field string) string { return strings.TrimSuffix(bankRun, "}") + "," + field + "}" }
	for fields, want := range map[string]string{
		`"approval":"true"`:                                         "need run",
		`"describe":"x"`:                                            "need run",
		`"approval_timeout":"1h"`:                                   "need run",
		`"key":"args."`:                                             "tools.t.key",
		bankRun + `,"approval":"amount > 1"`:                        "tools.t.approval",
		bankRun + `,"approval":"1 + 1"`:                             "tools.t.approval",
		bankRun + `,"describe":"{{.a"`:                              "tools.t.describe",
		bankRun + `,"describe":"{{env .a}}"`:                        "tools.t.describe",
		`"run":{"url":"https://bank.example"}`:                      "secret_env",
		`"run":{"url":"bank.example","secret_env":"S"}`:             "url must",
		`"run":{"url":"https://u:p@bank.example","secret_env":"S"}`: "password",
		with(`"status_url":"/{key}"`):                               "tools.t.run.status_url",
		with(`"compensate_url":"ftp://bank.example"`):               "tools.t.run.compensate_url",
		with(`"timeout":"11m"`):                                     "tools.t.run.timeout",
		with(`"concurrency":-1`):                                    "tools.t.run.concurrency",
	} {
		if _, err := Compile("p", parse[Spec](t, `{"tools":{"t":{`+fields+`}}}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", fields, err, want)
		}
	}
}
