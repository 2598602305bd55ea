package trial

import (
	"bytes"
	_ "embed" // the bundled corpus
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/domain/guard"
)

// Row is a labelled text.
type Row struct {
	// Line is its place in the corpus, from 1.
	Line  int
	Text  string
	Spans []Span
}

// Span labels the bytes from Start up to End.
type Span struct {
	Entity string `json:"entity"`
	Start  int    `json:"start"`
	End    int    `json:"end"`
}

// ParseCorpus reads JSONL: on each line {"text":…,"spans":[{"entity","start","end"}]}.
// Other members are ignored. Its error is a *domain.Error that names the line.
func ParseCorpus(data []byte) (rows []Row, err error) {
	n := 0
	for line := range bytes.Lines(data) {
		if n, line = n+1, event.Trim(line); len(line) == 0 {
			continue
		}
		row := Row{Line: n}
		if err := row.parse(line); err != nil {
			return nil, domain.Errorf(domain.CodeInvalid, "line %d of the corpus: %v", n, err)
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return nil, domain.Errorf(domain.CodeInvalid, "the corpus is empty")
	}
	return rows, nil
}

func (r *Row) parse(line []byte) error {
	var written struct {
		Text  *string `json:"text"`
		Spans *[]struct {
			Entity string `json:"entity"`
			Start  *int   `json:"start"`
			End    *int   `json:"end"`
		} `json:"spans"`
	}
	switch err := json.Unmarshal(line, &written); {
	case line[0] != '{':
		return errors.New(`each line must be one JSON object, with "text" and "spans"`)
	case err != nil:
		return errors.New(event.Explain(err))
	case written.Text == nil || written.Spans == nil:
		// Labels under another name must not pass for a text that has none.
		return errors.New(`it needs "text" and "spans", which is [] for a text with nothing to find`)
	case len(*written.Spans) >= guard.MaxMatches:
		return fmt.Errorf("it has %d spans or more; split the text", guard.MaxMatches)
	}
	r.Text = *written.Text
	for i, s := range *written.Spans {
		switch {
		case entityName(s.Entity) == "" || s.Start == nil || s.End == nil:
			return fmt.Errorf(`span %d needs "entity", "start" and "end"`, i+1)
		case *s.Start < 0 || *s.Start >= *s.End || *s.End > len(r.Text):
			return fmt.Errorf("span %d must have 0 <= start < end <= %d, the bytes of its text", i+1, len(r.Text))
		case !boundary(r.Text, *s.Start) || !boundary(r.Text, *s.End):
			return fmt.Errorf("span %d begins or ends inside a character; offsets count UTF-8 bytes", i+1)
		}
		r.Spans = append(r.Spans, Span{entityName(s.Entity), *s.Start, *s.End})
	}
	return nil
}

// entityName lets a label such as EMAIL meet the hits of email.
func entityName(written string) string { return strings.ToLower(strings.TrimSpace(written)) }

//go:embed bundled.txt
var bundled string

// Bundled returns the corpus that comes with draftgate. It is model-labelled, and
// every value in it is made up. The top of bundled.txt explains its notation.
func Bundled() (rows []Row) {
	plain := strings.NewReplacer("¦", "", "⏎", "\n")
	for i, line := range strings.Split(bundled, "\n") {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "##") {
			continue
		}
		parts := strings.Split(plain.Replace(line), "⟦")
		row := Row{Line: i + 1, Text: parts[0]}
		for _, part := range parts[1:] {
			label, after, _ := strings.Cut(part, "⟧")
			entity, value, _ := strings.Cut(label, " ")
			row.Spans = append(row.Spans, Span{entity, len(row.Text), len(row.Text) + len(value)})
			row.Text += value + after
		}
		rows = append(rows, row)
	}
	return rows
}
