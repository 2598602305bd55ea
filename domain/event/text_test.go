package event_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/draftgate/draftgate/domain/event"
)

// atoms spells a character as the smallest pieces into which a producer can cut
// it: bytes, or escaped UTF-16 units.
func atoms(r rune, escaped bool) (out []string) {
	if escaped || r < ' ' || r == '"' || r == '\\' {
		for _, unit := range utf16.Encode([]rune{r}) {
			out = append(out, fmt.Sprintf(`\u%04x`, unit))
		}
		return out
	}
	for _, b := range []byte(string(r)) {
		out = append(out, string([]byte{b}))
	}
	return out
}

func TestCharactersComeOutWholeHoweverTheyAreCut(t *testing.T) {
	alphabet := []rune("a\"\\\n\x00é€\uD7FF\uE000\uFFFD😀\U00010000\U0010FFFF")
	for seed := range uint64(5000) {
		random := rand.New(rand.NewPCG(seed, 0))
		var want, got strings.Builder
		var source string
		for range random.IntN(8) {
			r := alphabet[random.IntN(len(alphabet))]
			want.WriteRune(r)
			for _, atom := range atoms(r, random.IntN(2) == 0) {
				source += atom + strings.Repeat("|", random.IntN(3))
			}
		}
		var j event.Joiner
		for piece := range strings.SplitSeq(source, "|") {
			whole := j.Join(event.Unquote([]byte(`"` + piece + `"`)))
			if got.WriteString(whole); !utf8.ValidString(whole) {
				t.Fatalf("seed %d: %q released %q", seed, source, whole)
			}
		}
		if got.String() != want.String() || j.Tail() != "" {
			t.Fatalf("seed %d: %q gave %q with the tail %q", seed, source, got.String(), j.Tail())
		}
	}
}

func TestBrokenCharactersAreNotRepaired(t *testing.T) {
	for _, source := range []string{`\ud83d|a`, `\ude00`, `\ud83d|\ud83d\ude00`, `\ude00|\ud83d`, "\xe2\x82|a", "\x80", `\ud83d`} {
		var j event.Joiner
		var got string
		for piece := range strings.SplitSeq(source, "|") {
			got += j.Join(event.Unquote([]byte(`"` + piece + `"`)))
		}
		if utf8.ValidString(got) && j.Tail() == "" {
			t.Errorf("%q passed as %q", source, got)
		}
	}
}
