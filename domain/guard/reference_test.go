package guard_test

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/guard/entity"
	"github.com/draftgate/draftgate/domain/guard/fold"
)

// The reference works on a whole text with package regexp and brute force. It
// shares only data with the guard: the folding table, and the entities'
// expressions and checks.

type span struct{ start, end int }

// found is a match with the mask that it asks for.
type found struct {
	guard.Match
	mask string
}

// folded is a folded text that knows where each character came from.
type folded struct {
	text         string
	starts, ends map[int]int
}

func foldText(text string) folded {
	f := folded{starts: map[int]int{}, ends: map[int]int{}}
	for i, r := range text {
		if plain := fold.Rune(r); plain != fold.Invisible {
			f.starts[len(f.text)] = i
			f.text += string(plain)
			f.ends[len(f.text)] = i + utf8.RuneLen(r)
		}
	}
	return f
}

func (f folded) unfold(start, end int) span { return span{f.starts[start], f.ends[end]} }

var compiled sync.Map

func compile(expr string) *regexp.Regexp {
	re, ok := compiled.Load(expr)
	if !ok {
		re = regexp.MustCompile(expr)
		compiled.Store(expr, re)
	}
	return re.(*regexp.Regexp)
}

// outermost drops repeats, and spans that lie within another.
func outermost(spans []span) (kept []span) {
	for _, s := range spans {
		within := func(o span) bool { return o != s && o.start <= s.start && s.end <= o.end }
		if !slices.ContainsFunc(spans, within) && !slices.Contains(kept, s) {
			kept = append(kept, s)
		}
	}
	return kept
}

func keywordSpans(keywords []string, f folded) (spans []span) {
	for _, keyword := range keywords {
		re := compile(`^(?i)` + regexp.QuoteMeta(foldText(keyword).text))
		for start := range f.text {
			if m := re.FindString(f.text[start:]); m != "" {
				spans = append(spans, f.unfold(start, start+len(m)))
			}
		}
	}
	return outermost(spans)
}

func regexSpans(pattern, text string, f folded) (spans []span) {
	re := compile(pattern)
	for _, m := range re.FindAllStringIndex(text, -1) {
		spans = append(spans, span{m[0], m[1]})
	}
	for _, m := range re.FindAllStringIndex(f.text, -1) {
		if s := f.unfold(m[0], m[1]); !slices.Contains(spans, s) {
			spans = append(spans, s)
		}
	}
	return spans
}

const letters = `0-9A-Za-zÀ-ÖØ-öø-ɏ`

func entitySpans(name, text string, f folded) (spans []span) {
	e, _, _ := entity.Lookup(name)
	boundary := ``
	if e.Token {
		boundary = `(?:$|[^` + letters + `])`
	}
	first, whole, after := compile(`^(`+e.Expr+`)`+boundary), compile(`^(?:`+e.Expr+`)$`), compile(`^`+boundary)
	try := func(start, end int) {
		s, ahead := f.unfold(start, end), []rune(f.text[end:])
		c := entity.Candidate{
			Before: foldText(text[max(0, s.start-entity.Behind):s.start]).text,
			Text:   f.text[start:end],
			After:  string(ahead[:min(len(ahead), e.Ahead)]),
		}
		if e.Check == nil || e.Check(c) {
			spans = append(spans, s)
		}
	}
	next := 0
	for start := range f.text {
		tail := f.text[max(0, start-32):start]
		if start < next || e.Token && compile(`[`+letters+`]$`).MatchString(tail) && !compile(`(?:\\[nrt]|%[[:xdigit:]]{2}|\[\d+(?:;\d+)*m)$`).MatchString(tail) {
			continue
		}
		m := first.FindStringSubmatch(f.text[start:])
		switch {
		case m == nil:
		case e.Every:
			for end := range f.ends {
				if end > start && after.MatchString(f.text[end:]) && whole.MatchString(f.text[start:end]) {
					try(start, end)
				}
			}
		default:
			next = start + len(m[1])
			try(start, next)
		}
	}
	return outermost(spans)
}

// referenceMatches finds the matches of rules whose every field is given, in the
// order in which they take effect.
func referenceMatches(rules []guard.Rule, text string) []found {
	var all, limits []found
	f := foldText(text)
	for _, r := range rules {
		add := func(name string, action guard.Action, mask string, spans []span) {
			for _, s := range spans {
				m := guard.Match{Rule: r.Name, Type: r.Type, Entity: name, Action: action, Start: s.start, End: s.end, Text: text[s.start:s.end]}
				all = append(all, found{m, cmp.Or(r.MaskWith, mask)})
			}
		}
		add("", r.Action, "[REDACTED]", keywordSpans(r.Keywords, f))
		if r.Pattern != "" {
			add("", r.Action, "[REDACTED]", regexSpans(r.Pattern, text, f))
		}
		for _, name := range r.Entities {
			add(name, cmp.Or(r.EntityActions[name], r.Action), "["+strings.ToUpper(name)+"]", entitySpans(name, text, f))
		}
		if chars := []rune(text); r.MaxChars > 0 && len(chars) > r.MaxChars {
			m := guard.Match{Rule: r.Name, Type: r.Type, Action: r.Action, Start: len(string(chars[:r.MaxChars])), End: len(text)}
			if r.Action == guard.Block {
				m.End = len(string(chars[:r.MaxChars+1]))
			}
			limits = append(limits, found{m, r.MaskWith})
		}
	}
	all = append(all, limits...)
	slices.SortStableFunc(all, func(a, b found) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	return all
}

// referenceVerdict applies the actions.
func referenceVerdict(matches []found, text string) (shown string, blocked *guard.Match) {
	var masks []found
	cut, stop := found{Match: guard.Match{Start: len(text)}}, len(text)
	for _, m := range matches {
		last := len(masks) - 1
		overlaps := last >= 0 && m.Start < masks[last].End
		switch {
		case m.Action == guard.Flag || blocked != nil:
		case m.Action == guard.Block:
			if blocked, stop = &m.Match, m.Start; overlaps {
				masks, stop = masks[:last], masks[last].Start
			}
		case m.Type == guard.TypeMaxChars:
			if m.Start < cut.Start {
				cut = m
			}
		case overlaps:
			masks[last].End = max(masks[last].End, m.End)
		default:
			masks = append(masks, m)
		}
	}
	for at := 0; at < stop; {
		switch {
		case at >= cut.Start:
			return shown + cut.mask, blocked
		case len(masks) > 0 && masks[0].Start == at:
			shown, at, masks = shown+masks[0].mask, masks[0].End, masks[1:]
		default:
			shown, at = shown+text[at:at+1], at+1
		}
	}
	return shown, blocked
}
