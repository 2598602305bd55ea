package reply

import (
	"strings"
	"sync"
	"unicode"

	"github.com/draftgate/draftgate/adapters/gateway/tree"
	"github.com/draftgate/draftgate/domain/guard"
)

// scrubber guards the strings of a frame that are not the answer's text.
type scrubber struct {
	aside func(text string, isJSON bool) (string, bool)
	key   string
	// texts has what strings became, and words those found to hold no key, since
	// most come again in every frame. size bounds both.
	texts map[string]string
	words map[string]bool
	size  int
	// refused is set by a text that may not pass.
	refused bool
}

const (
	maxRemembered = 256 << 10
	// No API key is shorter than minSecret or, inside an opaque field, likely to be
	// longer than maxSecret. Long base64 would match one by chance.
	minSecret = 16
	maxSecret = 256
)

func newScrubber(aside func(string, bool) (string, bool), key string, echoes []string) scrubber {
	s := scrubber{aside: aside, key: key, texts: make(map[string]string, len(echoes)), words: map[string]bool{}}
	for _, echo := range echoes {
		s.texts[echo] = echo
	}
	return s
}

// scrub guards every string that is not marked, and reports whether all may pass.
func (s *scrubber) scrub(root *tree.Node) bool {
	s.refused = false
	root.Walk(s.visit)
	return !s.refused
}

func (s *scrubber) visit(n *tree.Node) bool {
	if strings.ContainsAny(n.Key, "0123456789") && isForeign(n) {
		n.Rename(s.text(n.Key)) // a map may be keyed by a value
	} else if n.Key != "" {
		n.Rename(s.word(n.Key))
	}
	switch kind := n.Kind(); {
	case n.Mark:
	case kind == '"':
		switch text := n.Text(); {
		case text == "" || len(text) > maxSecret && isOpaque(n, text):
		case isLabel(n):
			n.SetText(s.word(text))
		default:
			n.SetText(s.text(text))
		}
	case (kind == '{' || kind == '[') && isData(n):
		if guarded := s.text(n.String()); !s.refused {
			n.SetJSON(guarded)
		}
	default:
		return true
	}
	return false
}

var apiKeys = sync.OnceValue(func() *guard.Guard {
	g, err := guard.Compile(nil, true)
	if err != nil {
		panic("reply: the built-in rule does not compile: " + err.Error())
	}
	return g
})

// word guards a name or a label. The policy's rules are made for prose, and would
// break a stream over a keyword in "tool_calls" or six digits in an id. So they
// apply only if it does not look like a label, or holds an API key.
func (s *scrubber) word(w string) string {
	if len(w) >= minSecret && s.words[w] {
		return w
	}
	if !tree.IsToken(w) || !strings.ContainsFunc(w, unicode.IsLetter) {
		return s.text(w)
	}
	if len(w) < minSecret {
		return w
	}
	if v, err := apiKeys().Check(w, guard.Options{Stage: guard.Output}); err != nil || len(v.Matches) > 0 || s.hideKey(w) != w {
		return s.text(w)
	}
	if s.size += len(w); s.size < maxRemembered {
		s.words[strings.Clone(w)] = true
	}
	return w
}

// text guards a string under the policy. One that may not pass comes back empty.
func (s *scrubber) text(text string) string {
	if guarded, known := s.texts[text]; known || text == "" {
		return guarded
	}
	guarded, ok := s.aside(s.hideKey(text), tree.HoldsJSON(text))
	if s.refused = s.refused || !ok; ok && s.size+len(text) < maxRemembered {
		s.size += len(text)
		s.texts[strings.Clone(text)] = guarded
	}
	return guarded
}

func (s *scrubber) hideKey(text string) string { return HideKey(text, s.key) }

// HideKey replaces an upstream's key in a text. A key of a few letters, as local
// servers take, is no secret, and is left alone since it may be a word.
func HideKey(text, key string) string {
	if len(key) < 8 {
		return text
	}
	return strings.ReplaceAll(text, key, "[UPSTREAM_KEY]")
}
