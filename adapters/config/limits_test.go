package config

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"
)

func TestEachCeilingInTheDocsHoldsExactly(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## `limits`")
	section, _, _ = strings.Cut(section, "\n## ")
	rows := regexp.MustCompile("(?m)^\\| `(\\w+)` \\| `?([^`| ]+)`? \\| `?([^`| ]+)`? \\|").FindAllStringSubmatch(section, -1)
	if len(rows) < 16 {
		t.Fatalf("the table has only %d rows", len(rows))
	}
	defaults := mustParse(t, "{}").Limits
	for _, row := range rows {
		name, usual, most := row[1], row[2], row[3]
		if mustParse(t, fmt.Sprintf("limits: {%s: %s}", name, usual)).Limits != defaults {
			t.Errorf("the default of %s is not %s", name, usual)
		}
		over := most + "1ms"
		if n, err := humanize.ParseBytes(most); err == nil {
			most, over = strconv.FormatUint(n, 10), strconv.FormatUint(n+1, 10)
		}
		others := ""
		if strings.HasSuffix(name, "_timeout") {
			others = ", lifetime: 30d"
		}
		mustParse(t, fmt.Sprintf("limits: {%s: %s%s}", name, most, others))
		if _, err := Parse("f.yaml", fmt.Appendf(nil, "limits: {%s: %s%s}", name, over, others)); err == nil || !strings.Contains(err.Error(), "limits."+name+": must be from") {
			t.Errorf("%s: %s gives %v", name, over, err)
		}
	}
}

func TestTheOtherBoundsOfAFile(t *testing.T) {
	comment := func(size int) string { return "#" + strings.Repeat("x", size-1) }
	policy := func(size int) string { return "policies: {" + strings.Repeat("p", size) + ": {}}" }
	for fits, over := range map[string]string{
		comment(2 << 20):                        comment(2<<20 + 1),
		policy(128):                             policy(129),
		"limits: {event: 64, inbox: 1048576}":   "limits: {event: 64, inbox: 1048575}",
		"limits: {output: 64, drafts: 1048576}": "limits: {output: 64, drafts: 1048575}",
		"limits: {inbox: 8388608}":              "limits: {inbox: 8388607}",
		"limits: {drafts: 4194304}":             "limits: {drafts: 4194303}",
		"limits: {idle_timeout: 1h}":            "limits: {idle_timeout: 1h1ms}",
		"limits: {gap_timeout: 1h}":             "limits: {gap_timeout: 1h1ms}",
	} {
		mustParse(t, fits)
		if _, err := Parse("f.yaml", []byte(over)); err == nil {
			t.Errorf("%.60s loads", over)
		}
	}
}
