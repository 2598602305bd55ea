package guard_test

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/draftgate/draftgate/domain/guard"
)

// The texts hold no match. Their words are shuffled, so that the processor
// cannot learn them by heart.
var texts = []struct{ name, words string }{
	{"prose", `The harbour was quiet when the first ferry left, and most of the town had not yet noticed that the weather
		was turning. By 12:30, however, the forecast spoke of gales; shopkeepers took in their signs, and the school sent its
		children home early. "We have seen worse," said the keeper of the lighthouse, who has kept notes since 1987-04-01. His
		records show 14 storms of this strength, though none so late in the year. Afterwards the council met to discuss
		repairs, which it estimates at $2.4 million, and agreed that a well-built sea wall would be cheaper in the long run.`},
	{"code", `func (s *Server) handleRequest(ctx context.Context, req *http.Request) error { if err := json.Unmarshal(body,
		&payload); err != nil { return fmt.Errorf("decode: %w", err) } for i := 0; i < len(items); i++ { total +=
		items[i].Price * 100 } const MAX_RETRY_COUNT = 3; self.user_profile.last_login = datetime.now(tz=UTC) // retry
		import numpy as np x = np.zeros((128, 256), dtype=np.float32) std::vector<int> ids{0x1F, 42}; SELECT name FROM users;`},
	{"cjk", `朝の港は静かで、最初の船が出たときには、 天気が変わることに 気づいた人は少なかった。 昼には 強風の予報が出て、 学校は
		子どもたちを 早く帰した。 灯台守说， 这样的风暴 他见过14次， 但从来没有 来得这么晚。 议会随后 开会讨论 修理费用。 항구는 조용했고 첫 배가 떠났다.`},
}

func shuffled(words string, size int) string {
	r, list := rand.New(rand.NewPCG(1, 1)), strings.Fields(words)
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(pick(r, list...) + " ")
	}
	return text.String()
}

// smallDeltas cuts a text into pieces of up to four bytes.
func smallDeltas(text string) (deltas []string) {
	for text != "" {
		n := min(4, len(text))
		for n < len(text) && !utf8.RuneStart(text[n]) {
			n--
		}
		deltas, text = append(deltas, text[:n]), text[n:]
	}
	return deltas
}

func shielded(t testing.TB, more ...guard.Rule) *guard.Guard {
	return mustCompile(t, append(more, guard.Rule{Preset: "pii_shield"}, guard.Rule{Preset: guard.SecretsRule})...)
}

// heldAtP99 writes the deltas, and returns what was held back after 99 in 100.
func heldAtP99(t testing.TB, s *guard.Stream, deltas []string) int {
	held := make([]int, len(deltas))
	for i, delta := range deltas {
		if _, err := s.Write(delta); err != nil {
			t.Fatal(err)
		}
		held[i] = s.Held()
	}
	slices.Sort(held)
	return held[len(held)*99/100]
}

func TestCleanTextFlowsWithoutAllocation(t *testing.T) {
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties the pools of package regexp at random")
	}
	g := shielded(t)
	for _, text := range texts {
		deltas, s := smallDeltas(shuffled(text.words, 32<<10)), g.Stream(guard.Options{})
		if held := heldAtP99(t, s, deltas); held > 32 {
			t.Errorf("%s: %d bytes held back at p99, want at most 32", text.name, held)
		}
		if n := testing.AllocsPerRun(1, func() {
			for _, delta := range deltas {
				_, _ = s.Write(delta)
			}
		}); n > 0 {
			t.Errorf("%s: %v allocations in %d deltas", text.name, n, len(deltas))
		}
	}
}

func benchmarkStream(b *testing.B, g *guard.Guard, o guard.Options, text string) {
	deltas := smallDeltas(text)
	held := heldAtP99(b, g.Stream(o), deltas)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		s := g.Stream(o)
		for _, delta := range deltas {
			_, _ = s.Write(delta)
		}
		if _, err := s.Close(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(held), "p99-held-B")
}

// BenchmarkStream counts allocations for a whole stream of some 65,000 deltas.
func BenchmarkStream(b *testing.B) {
	g := shielded(b)
	for _, text := range texts {
		b.Run(text.name, func(b *testing.B) { benchmarkStream(b, g, guard.Options{}, shuffled(text.words, 256<<10)) })
	}
	b.Run("json", func(b *testing.B) {
		record := fmt.Sprintf(`{"id": 17, "ok": true, "text": %q},`, shuffled(texts[0].words, 200))
		benchmarkStream(b, g, guard.Options{JSON: true}, "["+strings.Repeat(record, 1000)+"0]")
	})
}

// BenchmarkGrowth shows the same MB/s at both sizes if time is linear.
func BenchmarkGrowth(b *testing.B) {
	var many []guard.Rule
	for i := range 100 {
		many = append(many,
			guard.Rule{Type: guard.TypeKeyword, Keywords: []string{fmt.Sprintf("%c%c-project", 'a'+i%26, 'a'+i/26)}},
			guard.Rule{Type: guard.TypeRegex, Pattern: fmt.Sprintf(`\b%c[a-z]{2,8}-%d\d{4}`, 'a'+i%26, i)})
	}
	repeat := func(unit string) func(int) string {
		return func(size int) string { return strings.Repeat(unit, size/len(unit)) }
	}
	random := func(alphabet string) func(int) string {
		return func(size int) string {
			r, text := rand.New(rand.NewPCG(1, 1)), make([]byte, size)
			for i := range text {
				text[i] = alphabet[r.IntN(len(alphabet))]
			}
			return string(text)
		}
	}
	prose := func(size int) string { return shuffled(texts[0].words, size) }
	for _, c := range []struct {
		name  string
		text  func(size int) string
		rules []guard.Rule
	}{
		{"prose", prose, nil},
		{"200-rules", prose, many},
		{"digits", repeat("7"), nil},
		{"letters", repeat("a"), nil},
		{"dotted", repeat("a."), nil},
		{"digit-groups", repeat("4111 "), nil},
		{"random-numbers", random("0123456789 -."), nil},
		{"base64url", random("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"), nil},
		{"all-matches", repeat("mia@example.org "), nil},
		// regexp's own FindAll takes quadratic time on this one.
		{"undecided", repeat("a"), []guard.Rule{{Type: guard.TypeRegex, Pattern: `a*b|a`, Action: guard.Flag}}},
	} {
		g := shielded(b, c.rules...)
		for _, size := range []int{64 << 10, 1 << 20} {
			b.Run(fmt.Sprintf("%s/%dKiB", c.name, size>>10), func(b *testing.B) { benchmarkStream(b, g, guard.Options{}, c.text(size)) })
		}
	}
}

// BenchmarkFirstUse compiles the default policy and guards one sentence.
func BenchmarkFirstUse(b *testing.B) {
	for b.Loop() {
		g, _ := guard.Compile(nil, true)
		if _, err := g.Check("The ferry left early.", guard.Options{Stage: guard.Output}); err != nil {
			b.Fatal(err)
		}
	}
}
