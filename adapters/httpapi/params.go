package httpapi

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/projections/results"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
	maxWait      = 10 * time.Minute
)

// params reads a query string, and keeps the first mistake.
type params struct {
	url.Values
	err error
}

func (c *call) params() *params { return &params{Values: c.r.URL.Query()} }

// param parses one parameter. If it is absent, the result is T's zero value.
func param[T any](p *params, name, want string, parse func(string) (T, error)) (value T) {
	if text := p.Get(name); text != "" {
		var err error
		if value, err = parse(text); err != nil {
			p.err = cmp.Or(p.err, domain.Errorf(domain.CodeInvalid, "%s must be %s", name, want))
		}
	}
	return value
}

func (p *params) cursor(name string) uint64 {
	return param(p, name, "a cursor that this server gave", parseCursor)
}

func parseCursor(text string) (uint64, error) { return strconv.ParseUint(text, 10, 63) }

// limit is the size of a page. One above the most is lowered: next tells the rest.
func (p *params) limit() int {
	return int(min(cmp.Or(param(p, "limit", "a whole number", parseCursor), defaultLimit), maxLimit))
}

func (p *params) page(workspace string) results.Page {
	return results.Page{Workspace: workspace, Since: p.time("since"), Until: p.time("until"), After: p.Get("after"), Limit: p.limit()}
}

func (p *params) wait() time.Duration {
	return min(param(p, "wait", "a duration such as 30s", time.ParseDuration), maxWait)
}

func (p *params) time(name string) time.Time {
	return param(p, name, "a time such as 2030-01-31T09:00:00Z, with any + written as %2B", func(text string) (time.Time, error) {
		return time.Parse(time.RFC3339, text)
	})
}

func idParam(p *params, name string) string {
	return param(p, name, "1 to 128 of A-Z, a-z, 0-9, _ and -", func(text string) (string, error) { return text, domain.CheckID(name, text) })
}

func wordParam(p *params, name string, words ...string) string {
	return param(p, name, "one of "+strings.Join(words, ", "), func(text string) (string, error) {
		if !slices.Contains(words, text) {
			return "", errors.ErrUnsupported
		}
		return text, nil
	})
}
