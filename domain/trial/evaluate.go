package trial

import (
	"cmp"
	"maps"
	"slices"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/guard"
	"github.com/draftgate/draftgate/domain/policy"
)

// Bounds on the mistakes of each kind that a Report lists. All are counted.
const (
	MaxMistakes    = 1000
	maxMistakeText = 200
)

// Report is how a policy fared on a corpus.
type Report struct {
	Policy string      `json:"policy"`
	Stage  guard.Stage `json:"stage"`
	Texts  int         `json:"texts"`
	// Entities has a score for each entity that the corpus labels, by name.
	Entities  []Score   `json:"entities"`
	Overall   Score     `json:"overall"`
	Misses    []Mistake `json:"misses"`
	FalseHits []Mistake `json:"false_hits"`
	// Unscored counts the hits of the entities that the corpus never labels.
	Unscored map[string]int `json:"unscored"`
	// Skipped names the rules that call out.
	Skipped []string `json:"skipped"`
}

// Score compares hits with labels. The two agree if they overlap and name the
// same entity.
type Score struct {
	Entity string `json:"entity,omitzero"`
	// Of the Labelled spans, Found have a hit, and Covered have no byte outside one.
	Labelled int `json:"labelled"`
	Found    int `json:"found"`
	Covered  int `json:"covered"`
	// Of the Hits, False have no label.
	Hits  int `json:"hits"`
	False int `json:"false"`
	// Precision is nil with no hits, and the other two with no labels.
	Precision *float64 `json:"precision"`
	Recall    *float64 `json:"recall"`
	F1        *float64 `json:"f1"`
}

// Mistake is a label without a hit, or a hit without a label.
type Mistake struct {
	Line int `json:"line"`
	Span
	// Text is the span's text, or the beginning of a long one.
	Text string `json:"text"`
}

// AllEntities returns a policy that finds every built-in entity.
func AllEntities() (*policy.Policy, error) {
	rule := guard.Rule{Type: guard.TypePII, Entities: guard.Entities()}
	return policy.Compile("all-entities", policy.Spec{MaskSecrets: new(false), Guardrails: []policy.Guardrail{{Rule: rule}}})
}

// Evaluate scores a policy. The hits of a keyword or regex rule have the rule's
// name as their entity. It calls tick after each row, and stops at tick's error.
func Evaluate(p *policy.Policy, stage guard.Stage, rows []Row, tick func() error) (Report, error) {
	stage, err := checkStage(stage)
	if err != nil {
		return Report{}, err
	}
	g, err := finder(p.Spec)
	if err != nil {
		return Report{}, err
	}
	r := Report{Policy: p.Name, Stage: stage, Texts: len(rows), Unscored: map[string]int{}, Skipped: skipped(p, stage)}
	scores := map[string]*Score{}
	for _, row := range rows {
		for _, label := range row.Spans {
			scores[label.Entity] = &Score{Entity: label.Entity}
		}
	}
	for _, row := range rows {
		hits, err := find(g, stage, row)
		if err = cmp.Or(err, tick()); err != nil {
			return Report{}, err
		}
		r.compare(row, hits, scores)
	}
	for _, entity := range slices.Sorted(maps.Keys(scores)) {
		s, all := scores[entity], &r.Overall
		all.Labelled, all.Found, all.Covered = all.Labelled+s.Labelled, all.Found+s.Found, all.Covered+s.Covered
		all.Hits, all.False = all.Hits+s.Hits, all.False+s.False
		r.Entities = append(r.Entities, s.rated())
	}
	r.Overall = r.Overall.rated()
	return r, nil
}

// finder makes the local rules flag, since a block would hide what comes after it.
func finder(spec policy.Spec) (*guard.Guard, error) {
	var rules []guard.Rule
	for _, g := range spec.Guardrails {
		if !g.CallsOut() && g.Type != guard.TypeMaxChars {
			g.Action, g.EntityActions = guard.Flag, nil
			rules = append(rules, g.Rule)
		}
	}
	return guard.Compile(rules, spec.MaskSecrets == nil || *spec.MaskSecrets)
}

// find returns a row's hits in order. What two rules find counts once.
func find(g *guard.Guard, stage guard.Stage, row Row) (hits []Span, err error) {
	verdict, err := g.Check(row.Text, guard.Options{Stage: stage, HoldBack: len(row.Text) + 1})
	if len(verdict.Matches) >= guard.MaxMatches {
		return nil, domain.Errorf(domain.CodeLimit, "line %d of the corpus: it has %d matches or more; split the text", row.Line, guard.MaxMatches)
	}
	for _, m := range verdict.Matches {
		hits = append(hits, Span{entityName(cmp.Or(m.Entity, m.Rule)), m.Start, m.End})
	}
	slices.SortFunc(hits, func(a, b Span) int { return cmp.Or(a.Start-b.Start, a.End-b.End, cmp.Compare(a.Entity, b.Entity)) })
	return slices.Compact(hits), err
}

func (r *Report) compare(row Row, hits []Span, scores map[string]*Score) {
	for _, label := range row.Spans {
		s := scores[label.Entity]
		s.Labelled++
		if slices.ContainsFunc(hits, label.agrees) {
			s.Found++
		} else {
			r.Misses = addMistake(r.Misses, row, label)
		}
		if label.coveredBy(hits) {
			s.Covered++
		}
	}
	for _, hit := range hits {
		s := scores[hit.Entity]
		if s == nil {
			r.Unscored[hit.Entity]++
			continue
		}
		if s.Hits++; !slices.ContainsFunc(row.Spans, hit.agrees) {
			s.False++
			r.FalseHits = addMistake(r.FalseHits, row, hit)
		}
	}
}

func (s Span) agrees(other Span) bool {
	return s.Start < other.End && other.Start < s.End && s.Entity == other.Entity
}

func (s Span) coveredBy(sorted []Span) bool {
	for _, hit := range sorted {
		if s.agrees(hit) && hit.Start <= s.Start {
			s.Start = hit.End
		}
	}
	return s.Start >= s.End
}

func addMistake(to []Mistake, row Row, s Span) []Mistake {
	if len(to) == MaxMistakes {
		return to
	}
	text, _ := cut(row.Text[s.Start:s.End], maxMistakeText)
	return append(to, Mistake{row.Line, s, text})
}

func (s Score) rated() Score {
	if s.Hits > 0 {
		s.Precision = new(float64(s.Hits-s.False) / float64(s.Hits))
	}
	if s.Labelled > 0 {
		s.Recall, s.F1 = new(float64(s.Found)/float64(s.Labelled)), new(0.0)
	}
	if s.Found > 0 {
		*s.F1 = 2 * *s.Precision * *s.Recall / (*s.Precision + *s.Recall)
	}
	return s
}
