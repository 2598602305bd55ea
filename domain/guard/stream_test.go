package guard_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain/guard"
)

func keyword(action guard.Action, keywords ...string) guard.Rule {
	return guard.Rule{Type: guard.TypeKeyword, Action: action, Keywords: keywords}
}

func regex(action guard.Action, pattern string) guard.Rule {
	return guard.Rule{Type: guard.TypeRegex, Action: action, Pattern: pattern}
}

func maxChars(action guard.Action, n int) guard.Rule {
	return guard.Rule{Type: guard.TypeMaxChars, Action: action, MaxChars: n}
}

func TestActions(t *testing.T) {
	type rules = []guard.Rule
	var (
		plain     = guard.Options{Stage: guard.Output}
		asJSON    = guard.Options{Stage: guard.Output, JSON: true}
		arguments = guard.Options{Stage: guard.Output, JSON: true, Tool: "send"}
		shield    = guard.Rule{Preset: "pii_shield"}
		member    = guard.Rule{Type: guard.TypePII, CustomEntities: []guard.CustomEntity{
			{Name: "member", Pattern: `M\d(?: ?\d)+`, Checksum: "luhn"}, {Name: "desk", Pattern: `D\d+`, MaskWith: "#"},
		}}
	)
	for _, c := range []struct {
		name       string
		rules      rules
		options    guard.Options
		text, want string
		blocked    bool
	}{
		{"keywords are substrings in any case", rules{keyword(guard.Mask, "école")}, plain, "Les ÉCOLES", "Les [REDACTED]S", false},
		{"overlaps merge", rules{keyword(guard.Mask, "ab", "bc"), regex(guard.Mask, "cd")}, plain, "-abcd-", "-[REDACTED]-", false},
		{"neighbours do not", rules{keyword(guard.Mask, "ab")}, plain, "abab", "[REDACTED][REDACTED]", false},
		{"block wins", rules{shield, keyword(guard.Block, "example")}, plain, "To mia@example.org now", "To ", true},
		{"a key is blocked whole", rules{regex(guard.Block, `key_\w{40}`)}, plain, "Use key_" + fake(40) + ".", "Use ", true},
		{"an invisible character hides nothing", rules{regex(guard.Mask, `T-\d+`)}, plain, "T\u200b-１2.", "[REDACTED].", false},
		{"and can itself be found", rules{regex(guard.Block, `\x{200B}`)}, plain, "a\u200bb", "a", true},
		{"an undecided tail is released", rules{shield}, plain, "ask for anna", "ask for anna", false},
		{"entity_actions", rules{{Preset: "pii_shield", EntityActions: map[string]guard.Action{"ssn": guard.Block, "ip": guard.Flag}}},
			plain, "mia@example.org 10.1.2.3, 123-45-6789", "[EMAIL] 10.1.2.3, ", true},
		{"custom entities", rules{member}, plain, "M79927398713 12, M79927398714, D7", "[MEMBER] 12, M79927398714, #", false},
		{"another stage", rules{{Preset: "pii_shield", Stage: guard.Input}}, plain, "mia@example.org", "mia@example.org", false},
		{"secrets are masked by default", nil, plain, "Use " + awsKey, "Use [AWS_ACCESS_KEY]", false},
		{"but not in input", nil, guard.Options{Stage: guard.Input}, awsKey, awsKey, false},
		{"secrets_blocker", rules{{Preset: "secrets_blocker"}}, guard.Options{Stage: guard.Input}, "Use " + awsKey, "Use ", true},

		{"at the limit", rules{maxChars(guard.Block, 3)}, plain, "日本語", "日本語", false},
		{"past the limit", rules{maxChars(guard.Block, 2)}, plain, "日本語", "日本", true},
		{"the tightest limit cuts", rules{maxChars(guard.Mask, 4), maxChars(guard.Mask, 2)}, plain, "abcdef", "ab", false},
		{"a cut shows no part of a match", rules{shield, maxChars(guard.Mask, 6)}, plain, "To mia@example.org now", "To [EMAIL]", false},
		{"no limit aside", rules{maxChars(guard.Block, 2)}, guard.Options{Aside: true}, "abc", "abc", false},
		{"JSON cannot be cut", rules{maxChars(guard.Mask, 4)}, asJSON, `["\u0061bcd"]`, `["\u0061b`, true},

		{"escapes", rules{shield}, asJSON, `{"to":"\n\u006dia\u0040example.org\n"}`, `{"to":"\n[EMAIL]\n"}`, false},
		{"broken escapes", rules{keyword(guard.Mask, "é")}, asJSON, `"\ud83d\u00e9 \é \u12é \ud83dé"`,
			`"\ud83d[REDACTED] \[REDACTED] \u12[REDACTED] \ud83d[REDACTED]"`, false},
		{"keys and numbers", rules{shield}, asJSON, `{"mia@example.org": -4111111111111111 }`, `{"[EMAIL]": "[CREDIT_CARD]" }`, false},
		{"a number is replaced whole", rules{regex(guard.Mask, "7")}, asJSON, `[1.7e7,7]`, `["[REDACTED]","[REDACTED]"]`, false},
		{"a number alone", rules{regex(guard.Mask, "^17$")}, asJSON, `17`, `"[REDACTED]"`, false},
		{"a key labels its value", rules{shield}, asJSON, `{"phone":"555 0132"}`, `{"phone":"[PHONE]"}`, false},
		{"syntax is no text", rules{regex(guard.Block, `a.*b|[,:]|true|1.2`)}, asJSON, `{"a":"b","c":[true,1,2]}`, `{"a":"b","c":[true,1,2]}`, false},
		{"not JSON after a number", rules{shield}, asJSON, "4111 1111 1111 1111 it is", "[CREDIT_CARD] it is", false},
		{"not JSON after a literal", rules{keyword(guard.Mask, "true love")}, asJSON, "true love", "[REDACTED]", false},
		{"not JSON after a bracket", rules{keyword(guard.Mask, "[internal]")}, asJSON, "[internal] a", "[REDACTED] a", false},
		{"not JSON after JSON", rules{shield}, asJSON, `{} mia@example.org`, `{} [EMAIL]`, false},
		{"JSON cut short", rules{shield}, asJSON, `["mia@example.org\u00`, `["[EMAIL]\u00`, false},

		{"a mask blocks arguments", rules{shield}, arguments, `{"to":"mia\u0040example.org"}`, `{"to":"`, true},
		{"unless excepted", rules{{Preset: "pii_shield", ExceptTools: []string{"send"}}}, arguments, `["mia@example.org"]`, `["mia@example.org"]`, false},
		{"which is for that tool", rules{{Preset: "pii_shield", ExceptTools: []string{"other"}}}, arguments, `["mia@example.org"]`, `["`, true},
		{"and for that rule", rules{{Preset: "pii_shield", ExceptTools: []string{"send"}}}, arguments, `["` + awsKey + `"]`, `["`, true},
		{"the default rule can be replaced", rules{{Preset: guard.SecretsRule, ExceptTools: []string{"send"}}}, arguments, `"` + awsKey + `"`, `"` + awsKey + `"`, false},
		{"but not by one for input", rules{{Preset: guard.SecretsRule, Stage: guard.Input}}, plain, awsKey, "[AWS_ACCESS_KEY]", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			g, err := guard.Compile(c.rules, true)
			if err != nil {
				t.Fatal(err)
			}
			got := expect(t, g, c.options, c.text, c.want)
			if _, blocked := errors.AsType[*guard.Blocked](got.Err); blocked != c.blocked || !blocked && got.Err != nil {
				t.Errorf("error %v, want blocked %v", got.Err, c.blocked)
			}
		})
	}
}

func TestMatchIsNeverQuoted(t *testing.T) {
	s := shielded(t).Stream(guard.Options{JSON: true, Tool: "send"})
	_, err := s.Write(`{"to":"mia\u0040example.org"}`)
	want := guard.Match{Rule: "pii_shield", Type: "pii", Entity: "email", Action: guard.Block, Start: 7, End: 27, Text: "mia@example.org"}
	if !reflect.DeepEqual(err, &guard.Blocked{Match: want}) {
		t.Fatalf("got %#v, want %+v", err, want)
	}
	if encoded, _ := json.Marshal(s.Matches()); strings.Contains(err.Error()+string(encoded), "mia") {
		t.Errorf("the match shows in %q or %s", err, encoded)
	}
}

func TestHoldBackFailsClosed(t *testing.T) {
	g, o := mustCompile(t, regex(guard.Mask, `<[^>]*>`)), guard.Options{HoldBack: 8}
	expect(t, g, o, "a <123456> b", "a [REDACTED] b")
	if got := expect(t, g, o, "a <1234567> b", "a "); !errors.Is(got.Err, guard.ErrHoldBack) {
		t.Errorf("error %v, want ErrHoldBack", got.Err)
	}
}

func TestLongRunsAreNotHeld(t *testing.T) {
	g := allEntities(t)
	for _, unit := range []string{"a", "7", "a.", "1 ", "12-", "ab:", "語", "\u200b", " ", "-"} {
		text := strings.Repeat(unit, 2000)
		if v, err := g.Check(text, guard.Options{HoldBack: 100}); err != nil || v.Text != text {
			t.Errorf("a run of %q: %v, %+v", unit, err, v.Matches)
		}
	}
}

func TestFlagsDelayNothing(t *testing.T) {
	for _, others := range [][]guard.Rule{nil, {keyword(guard.Block, "z")}} {
		s := mustCompile(t, append(others, regex(guard.Flag, `<[^>]*>`))...).Stream(guard.Options{HoldBack: 8})
		text := "<" + strings.Repeat("a", 1000) + ">"
		for _, char := range text + "." {
			if _, err := s.Write(string(char)); err != nil || s.Held() > 0 {
				t.Fatalf("error %v, %d bytes held", err, s.Held())
			}
		}
		if m := s.Matches(); len(m) != 1 || m[0].Text != text {
			t.Errorf("matches %+v", m)
		}
	}
}

func TestMatchesAreBounded(t *testing.T) {
	s := mustCompile(t, keyword(guard.Mask, "a"), keyword(guard.Block, "z")).Stream(guard.Options{})
	pieces, _ := s.Write(strings.Repeat("a", guard.MaxMatches+5) + "z.")
	m := s.Matches()
	if len(pieces) != guard.MaxMatches+5 || len(m) != guard.MaxMatches+1 || m[guard.MaxMatches].Action != guard.Block || s.Omitted() != 5 {
		t.Errorf("%d pieces, %d matches, %d omitted", len(pieces), len(m), s.Omitted())
	}
}

func TestWriteAfterClose(t *testing.T) {
	s := shielded(t).Stream(guard.Options{})
	_, _ = s.Close()
	if pieces, err := s.Write("more "); len(pieces) > 0 || !errors.Is(err, guard.ErrClosed) {
		t.Errorf("got %v, %v", pieces, err)
	}
}

func TestStreamsShareAGuard(t *testing.T) {
	g := allEntities(t)
	var group sync.WaitGroup
	for _, s := range samples {
		group.Go(func() {
			want := fmt.Sprintf("Use [%s].", strings.ToUpper(s.entity))
			if v, err := g.Check("Use "+s.text+".", guard.Options{}); err != nil || v.Text != want {
				t.Errorf("got %q, %v; want %q", v.Text, err, want)
			}
		})
	}
	group.Wait()
}
