package guard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/guard/automaton"
	"github.com/draftgate/draftgate/domain/guard/entity"
	"github.com/draftgate/draftgate/domain/guard/fold"
)

const (
	redacted = "[REDACTED]"

	// The work for one character grows with the size of the programs.
	maxInstructions = 10_000
	maxKeywordBytes = 256 << 10
)

// detector is one thing that a rule looks for: its keywords, its pattern, one
// of its entities, or its limit.
type detector struct {
	rule   *Rule
	entity entity.Entity // only its Name and its checks, and only for a pii rule
	action Action
	mask   []byte
	// patterns are the ways to find it; a limit has none.
	patterns []automaton.Pattern
}

func (d *detector) lane() automaton.Lane {
	if d.action == Flag {
		return automaton.Watching
	}
	return automaton.Holding
}

func detectorsOf(written Rule) ([]*detector, error) {
	r, err := written.resolve()
	if err != nil {
		return nil, err
	}
	d := &detector{rule: &r, action: r.Action, mask: []byte(cmp.Or(r.MaskWith, redacted))}
	switch r.Type {
	case TypePII:
		return entityDetectors(&r)
	case TypeKeyword:
		d.patterns, err = keywordPatterns(r.Keywords)
	case TypeRegex:
		d.patterns, err = userPatterns(r.Pattern)
	case TypeMaxChars:
		d.mask = []byte(r.MaskWith)
		if r.MaxChars <= 0 {
			err = errors.New("max_chars must be 1 or more")
		}
	}
	return []*detector{d}, err
}

func keywordPatterns(keywords []string) ([]automaton.Pattern, error) {
	if len(keywords) == 0 {
		return nil, errors.New("keywords must list at least one keyword")
	}
	quoted, size := make([]string, len(keywords)), 0
	for i, keyword := range keywords {
		folded := string(fold.Append(nil, []byte(keyword)))
		if strings.TrimSpace(folded) == "" {
			return nil, fmt.Errorf("keyword %d is blank", i+1)
		}
		quoted[i] = regexp.QuoteMeta(folded)
		size += len(keyword)
	}
	if size > maxKeywordBytes {
		return nil, fmt.Errorf("the keywords have %d bytes together; the limit is %d", size, maxKeywordBytes)
	}
	slices.Sort(quoted) // the parser joins the common prefixes of neighbours
	prog, err := automaton.Compile("(?i)" + strings.Join(quoted, "|"))
	return []automaton.Pattern{{Prog: prog, Every: true}}, err
}

// userPatterns looks for an expression twice: in the text as written, so that it
// finds all that regexp would, and in the folded text, so that an invisible
// character hides nothing from it.
func userPatterns(expr string) ([]automaton.Pattern, error) {
	if expr == "" {
		return nil, errors.New("pattern is missing")
	}
	prog, err := automaton.Compile(expr)
	if err != nil {
		return nil, fmt.Errorf("invalid pattern: %w", err)
	}
	if len(prog.Inst) > maxInstructions {
		return nil, fmt.Errorf("the pattern compiles to %d instructions; the limit is %d", len(prog.Inst), maxInstructions)
	}
	return []automaton.Pattern{{Prog: prog, Raw: true}, {Prog: prog}}, nil
}

func entityDetectors(r *Rule) ([]*detector, error) {
	var all []*detector
	var names []string
	add := func(e entity.Entity, mask string, patterns ...automaton.Pattern) {
		mask = cmp.Or(mask, r.MaskWith, "["+strings.ToUpper(e.Name)+"]")
		all = append(all, &detector{r, e, cmp.Or(r.EntityActions[e.Name], r.Action), []byte(mask), patterns})
		names = append(names, e.Name)
	}
	for _, name := range r.Entities {
		e, pattern, ok := entity.Lookup(name)
		if !ok {
			return nil, oneOf("entity", name, Entities()...)
		}
		if !slices.Contains(names, name) {
			add(e, "", pattern)
		}
	}
	for _, custom := range r.CustomEntities {
		e, patterns, err := custom.compile()
		if slices.Contains(names, custom.Name) {
			err = errors.New("the rule already has an entity of that name")
		}
		if err != nil {
			return nil, fmt.Errorf("custom entity %q: %w", custom.Name, err)
		}
		add(e, custom.MaskWith, patterns...)
	}
	if len(all) == 0 {
		return nil, errors.New("entities or custom_entities must list at least one entity")
	}
	for _, name := range slices.Sorted(maps.Keys(r.EntityActions)) {
		if err := cmp.Or(oneOf("entity", name, names...), checkAction(r.EntityActions[name])); err != nil {
			return nil, fmt.Errorf("entity_actions: %w", err)
		}
	}
	return all, nil
}

func (c CustomEntity) compile() (entity.Entity, []automaton.Pattern, error) {
	e := entity.Entity{Name: c.Name}
	patterns, err := userPatterns(c.Pattern)
	if err = cmp.Or(domain.CheckID("its name", c.Name), err); err != nil || c.Checksum == "" {
		return e, patterns, err
	}
	if err := oneOf("checksum", c.Checksum, "luhn"); err != nil {
		return e, nil, err
	}
	if e, err = entity.WithLuhn(c.Name, c.Pattern); err != nil {
		return e, nil, err
	}
	patterns, err = userPatterns(e.Expr)
	for i := range patterns {
		patterns[i].Every = true
	}
	return e, patterns, err
}
