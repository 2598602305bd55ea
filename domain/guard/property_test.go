package guard_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/domain/guard"
)

var seeds = flag.Uint64("guard.seeds", 600, "how many random policies each property is tried on")

// outcome is all that a caller can learn from a stream.
type outcome struct {
	Text    string
	Covered int // the input that the pieces stand for
	Matches []guard.Match
	Err     error
}

// feed writes the deltas and closes the stream. It returns the outcome, and for
// each byte of the input whether it was released as it is.
func feed(t testing.TB, g *guard.Guard, o guard.Options, deltas []string) (out outcome, shown []bool) {
	t.Helper()
	input := strings.Join(deltas, "")
	shown = make([]bool, len(input))
	take := func(pieces []guard.Piece, err error) {
		if out.Err != nil && (len(pieces) > 0 || !errors.Is(err, out.Err)) {
			t.Fatalf("after %v came %v and %v", out.Err, pieces, err)
		}
		for _, p := range pieces {
			if p.Len <= 0 || !utf8.Valid(p.Text) || !p.Masked && string(p.Text) != input[out.Covered:out.Covered+p.Len] {
				t.Fatalf("piece %+v does not stand for offset %d of %q", p, out.Covered, input)
			}
			for i := range p.Len {
				shown[out.Covered+i] = !p.Masked
			}
			out.Text += string(p.Text)
			out.Covered += p.Len
		}
		out.Err = err
	}
	s, written := g.Stream(o), 0
	for _, delta := range deltas {
		take(s.Write(delta))
		written += len(delta)
		if out.Err == nil && (s.Held() != written-out.Covered || o.HoldBack > 0 && s.Held() > o.HoldBack) {
			t.Fatalf("Held() = %d after %d bytes in and %d out, with a cap of %d", s.Held(), written, out.Covered, o.HoldBack)
		}
	}
	if take(s.Close()); out.Err == nil && out.Covered != len(input) {
		t.Fatalf("the pieces stand for %d of %d bytes", out.Covered, len(input))
	}
	out.Matches = s.Matches()
	return out, shown
}

// cut splits text into deltas of up to longest characters, some of them empty.
func cut(r *rand.Rand, text string, longest int) (deltas []string) {
	for chars := []rune(text); len(chars) > 0; {
		n := min(len(chars), r.IntN(longest+1))
		deltas, chars = append(deltas, string(chars[:n])), chars[n:]
	}
	return deltas
}

// sameForAnyCut returns the outcome of the whole text, which cutting must not change.
func sameForAnyCut(t testing.TB, r *rand.Rand, g *guard.Guard, o guard.Options, text string) (outcome, []bool) {
	t.Helper()
	whole, shown := feed(t, g, o, []string{text})
	for _, longest := range []int{1, 4, 40} {
		deltas := cut(r, text, longest)
		if got, gotShown := feed(t, g, o, deltas); !reflect.DeepEqual(got, whole) || !slices.Equal(gotShown, shown) {
			t.Fatalf("%+v, deltas %q\n  cut: %+v\nwhole: %+v", o, deltas, got, whole)
		}
	}
	return whole, shown
}

// agreesWithReference holds the guard to the reference on one text.
func agreesWithReference(t testing.TB, r *rand.Rand, g *guard.Guard, rules []guard.Rule, text string) outcome {
	t.Helper()
	matches := referenceMatches(rules, text)
	wantText, wantBlock := referenceVerdict(matches, text)
	fail := func(format string, args ...any) {
		t.Helper()
		t.Fatalf("%s\nrules %+v\ntext %q\nreference %+v", fmt.Sprintf(format, args...), rules, text, matches)
	}
	got, shown := sameForAnyCut(t, r, g, guard.Options{}, text)
	capped, cappedShown := sameForAnyCut(t, r, g, guard.Options{HoldBack: 1 + r.IntN(30)}, text)
	for _, m := range matches {
		if m.Action != guard.Flag && (slices.Contains(shown[m.Start:m.End], true) || slices.Contains(cappedShown[m.Start:m.End], true)) {
			fail("a byte of %+v was released", m)
		}
		due := wantBlock == nil || m.Action != guard.Flag && m.Type != guard.TypeMaxChars && m.Start < wantBlock.Start
		if due && !slices.Contains(got.Matches, m.Match) {
			fail("%+v is missing from %+v", m, got.Matches)
		}
	}
	var gotBlock *guard.Match
	if blocked, ok := errors.AsType[*guard.Blocked](got.Err); ok {
		gotBlock = &blocked.Match
	}
	if got.Text != wantText || !reflect.DeepEqual(gotBlock, wantBlock) || wantBlock == nil && len(got.Matches) != len(matches) {
		fail("got %+v, blocked by %+v\nwant %q, blocked by %+v", got, gotBlock, wantText, wantBlock)
	}
	if !strings.HasPrefix(got.Text, capped.Text) || !errors.Is(capped.Err, guard.ErrHoldBack) && !reflect.DeepEqual(capped, got) {
		fail("the cap changed %+v to %+v", got, capped)
	}
	if v, err := g.Check(text, guard.Options{}); err != nil || !reflect.DeepEqual(v, guard.Verdict{Blocked: gotBlock, Text: got.Text, Matches: got.Matches}) {
		fail("Check gives %+v, %v; the stream gave %+v", v, err, got)
	}
	return got
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func randomPattern(r *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(r, "a", "a", "b", "b", "c", "ab", "1", " ", "é", "語", ".", "(?s:.)", `\d`, `\w`, `\s`, `\S`, "[ab]", "[^a]", `\pL`,
			"(?i:k)", "(?i:A)", `\n`, `\b`, `\B`, "^", "$", "(?m:^)", "(?m:$)", `\x{200B}`, "１", "")
	}
	sub := func() string { return randomPattern(r, r.IntN(depth)) }
	switch r.IntN(5) {
	case 0:
		return "(" + sub() + "|" + sub() + ")"
	case 1, 2:
		return "(?:" + sub() + ")" + pick(r, "*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}", "{2,}", "{0,2}?") + sub()
	default:
		return sub() + sub() + sub()
	}
}

func randomLetters(r *rand.Rand, n int) string {
	var text strings.Builder
	for range n {
		text.WriteString(pick(r, "a", "a", "a", "b", "b", "c", "A", "k", "\u212a", "1", "１", " ", " ", "\u00a0", "\n", "_", "é", "語", "😀", "\u200b", `"`, `\`))
	}
	return text.String()
}

// randomValues strings together entities, near misses and the words around them.
func randomValues(r *rand.Rand) string {
	var text strings.Builder
	for range r.IntN(7) {
		value := []rune(pick(r, samples...).text)
		at := r.IntN(len(value))
		switch r.IntN(6) {
		case 0:
			value = value[:at]
		case 1:
			value = slices.Insert(value, at, pick(r, '\u200b', ' ', '7', '-', '.', 'é'))
		}
		text.WriteString(string(value) + pick(r, " ", " ", ", ", ".", "-", "", "_", "\n", `\n`, " 12 ", "\u200b", "語", " card ", " call "))
	}
	return text.String()
}

func randomRules(r *rand.Rand, pii bool) (*guard.Guard, []guard.Rule) {
	var rules []guard.Rule
	action := func() guard.Action {
		return pick(r, guard.Mask, guard.Mask, guard.Mask, guard.Flag, guard.Flag, guard.Block)
	}
	for n := 1 + r.IntN(4); len(rules) < n; {
		rule := guard.Rule{Name: fmt.Sprint("rule", len(rules)), Action: action(), MaskWith: pick(r, "", "", `<"é\>`)}
		switch kind := r.IntN(10); {
		case pii && kind < 8:
			rule.Type, rule.Entities = guard.TypePII, guard.Entities()
			r.Shuffle(len(rule.Entities), reflect.Swapper(rule.Entities))
			rule.Entities = rule.Entities[:8]
			rule.EntityActions = map[string]guard.Action{rule.Entities[0]: action()}
		case kind < 7:
			rule.Type, rule.Pattern = guard.TypeRegex, randomPattern(r, 1+r.IntN(4))
		case kind == 9 && !slices.ContainsFunc(rules, func(r guard.Rule) bool { return r.MaxChars > 0 }):
			rule.Type, rule.MaxChars = guard.TypeMaxChars, 1+r.IntN(60)
		default:
			rule.Type, rule.Keywords = guard.TypeKeyword, []string{randomLetters(r, 1+r.IntN(3)), randomLetters(r, 2)}
		}
		if _, err := guard.Compile([]guard.Rule{rule}, false); err == nil {
			rules = append(rules, rule)
		}
	}
	g, _ := guard.Compile(rules, false)
	return g, rules
}

func TestStreamEqualsReference(t *testing.T) {
	var texts, changed, blocked int
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(seed, 1))
		pii := seed%8 == 0
		g, rules := randomRules(r, pii)
		for range 4 {
			text := randomLetters(r, r.IntN(pick(r, 10, 40, 40, 300)))
			if pii {
				text = randomValues(r)
			}
			got := agreesWithReference(t, r, g, rules, text)
			if texts++; got.Err != nil {
				blocked++
			} else if got.Text != text {
				changed++
			}
		}
	}
	if t.Logf("%d texts: %d masked, %d blocked", texts, changed, blocked); changed < texts/5 || blocked < texts/20 {
		t.Error("too few texts match for the comparison to mean much")
	}
}

// quote writes a JSON string with a random choice of escapes.
func quote(r *rand.Rand, text string) string {
	out := `"`
	for _, c := range text {
		switch plain, _ := jsontext.AppendQuote(nil, string(c)); {
		case r.IntN(3) > 0:
			out += string(plain[1 : len(plain)-1])
		case c > 0xFFFF:
			out += fmt.Sprintf(`\u%04x\u%04X`, 0xD800+(c-0x10000)>>10, 0xDC00+c&0x3FF)
		default:
			out += fmt.Sprintf(`\u%04x`, c)
		}
	}
	return out + `"`
}

func TestJSONEqualsReferenceOnEachString(t *testing.T) {
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(seed, 2))
		g, rules := randomRules(r, false)
		if slices.ContainsFunc(rules, func(r guard.Rule) bool { return r.MaxChars > 0 }) {
			continue
		}
		var parts []string
		var want []any
		wantBlock := false
		for range r.IntN(12) {
			text := randomLetters(r, r.IntN(30))
			shown, block := referenceVerdict(referenceMatches(rules, text), text)
			wantBlock = wantBlock || block != nil
			parts = append(parts, quote(r, text), pick(r, "true", " true\n"), "[ {} ]")
			want = append(want, shown, true, []any{map[string]any{}})
		}
		doc := "[" + strings.Join(parts, pick(r, ",", ", ", "\n,"+strings.Repeat(" ", 70))) + "]"
		got, _ := sameForAnyCut(t, r, g, guard.Options{JSON: true}, doc)
		var values []any
		if wantBlock != (got.Err != nil) || !wantBlock && (json.Unmarshal([]byte(got.Text), &values) != nil || fmt.Sprint(values) != fmt.Sprint(want)) {
			t.Fatalf("rules %+v\n text %s\n  got %+v\n want %q, blocked %v", rules, doc, got, want, wantBlock)
		}
		for _, m := range got.Matches {
			if text, err := jsontext.AppendUnquote(nil, `"`+doc[m.Start:m.End]+`"`); err != nil || string(text) != m.Text {
				t.Fatalf("%+v does not point at its text in %s", m, doc)
			}
		}
		// Neither a cap nor damage may make the cut matter.
		damaged := slices.Insert([]rune(doc), r.IntN(utf8.RuneCountInString(doc)), pick(r, '"', '\\', 'a', '1', 'é', ']'))
		sameForAnyCut(t, r, g, guard.Options{JSON: true, HoldBack: 1 + r.IntN(100)}, string(damaged))
	}
}

func FuzzStream(f *testing.F) {
	f.Add(`a+?b|\bc`, "ab", "aab c mia@example.org", uint64(1))
	f.Add(`(?s)^.*x$`, "語", `{"a":["\ud83d\ude00x",4111111111111111]}`, uint64(2))
	f.Fuzz(func(t *testing.T, pattern, keyword, text string, seed uint64) {
		r := rand.New(rand.NewPCG(seed, 3))
		rules := []guard.Rule{
			{Name: "pattern", Type: guard.TypeRegex, Pattern: pattern, Action: pick(r, guard.Mask, guard.Block, guard.Flag)},
			{Name: "keyword", Type: guard.TypeKeyword, Keywords: []string{keyword}, Action: guard.Mask},
			{Name: "pii", Type: guard.TypePII, Entities: []string{"email", pick(r, "phone", "credit_card", "ip", "jwt")}, Action: guard.Mask},
		}
		g, err := guard.Compile(rules, false)
		if err != nil || !utf8.ValidString(text) || !utf8.ValidString(keyword) || len(text) > 300 {
			t.Skip()
		}
		agreesWithReference(t, r, g, rules, text)
		got, _ := sameForAnyCut(t, r, g, guard.Options{JSON: true}, text)
		if got.Err == nil && jsontext.Value(text).IsValid() && !jsontext.Value(got.Text).IsValid(jsontext.AllowDuplicateNames(true)) {
			t.Fatalf("masking made %q of %q", got.Text, text)
		}
	})
}
