package gateway_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/tree"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
	"github.com/draftgate/draftgate/scenarios/corpus"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// The policy wary holds back the end of nearly every delta, and masks nothing here.
const corpusPolicies = `
policies:
  default: {undeclared_tools: accept}
  open: {undeclared_tools: accept, mask_secrets: false}
  wary: {undeclared_tools: accept, guardrails: [{type: regex, pattern: '\S+@nowhere\.example', action: mask}]}
  blocking: {undeclared_tools: accept, guardrails: [{preset: secrets_blocker}]}
`

type recording struct {
	name, body string
	dialect    dialect.Name
	completed  bool
}

// eachDialect runs a test for each recording, with one server for each dialect.
func eachDialect(t *testing.T, test func(*testing.T, bench, recording), last func(*testing.T, bench)) {
	t.Parallel()
	for _, s := range sdks {
		t.Run(string(s.dialect), func(t *testing.T) {
			t.Parallel()
			paths, _ := filepath.Glob(filepath.Join(corpus.Dir(t, "streams"), string(s.dialect), "*.sse"))
			if len(paths) == 0 {
				t.Fatal("the corpus is empty")
			}
			b := start(t, corpusPolicies)
			for _, path := range paths {
				body, err := os.ReadFile(path)
				rig.Check(t, err)
				expected, err := os.ReadFile(strings.TrimSuffix(path, "sse") + "json")
				rig.Check(t, err)
				rec := recording{filepath.Base(path), string(body), s.dialect, gjson.GetBytes(expected, "outcome").Str == "completed"}
				t.Run(rec.name, func(t *testing.T) { test(t, b, rec) })
			}
			last(t, b)
		})
	}
}

func (b bench) relay(t *testing.T, name dialect.Name, body, policy string) (got, view rig.Reply) {
	b.upstream.Add(mock.Response{Body: body})
	path, request := mock.Ask(name, true, "Hi", "")
	got = b.Must(t, "POST", path, request, "Draftgate-Policy: "+policy)
	return got, b.Must(t, "GET", "/v1/generations/"+got.Header.Get("Draftgate-Generation"), "")
}

// reading is what a body says.
type reading struct {
	Text  map[event.Kind]string
	Calls []string
	End   event.End
}

func read(t *testing.T, name dialect.Name, body string) reading {
	r, calls := reading{Text: map[event.Kind]string{}}, map[string]*[3]string{}
	var order []*[3]string
	var err error
	r.End, err = dialect.Read(name, strings.NewReader(body), domain.DefaultLimits(), func(d event.Delta) error {
		if d.Kind != event.ToolCall {
			r.Text[d.Kind] += d.Text
			return nil
		}
		if calls[d.Item] == nil {
			calls[d.Item] = new([3]string)
			order = append(order, calls[d.Item])
		}
		c := calls[d.Item]
		c[0], c[1], c[2] = c[0]+d.CallID, c[1]+d.Name, c[2]+d.Text
		return nil
	})
	if err != nil {
		t.Fatalf("%v in:\n%s", err, body)
	}
	for _, c := range order {
		r.Calls = append(r.Calls, strings.Join(c[:], " "))
	}
	return r
}

func TestRecordingsReadBackTheSame(t *testing.T) {
	eachDialect(t, func(t *testing.T, b bench, rec recording) {
		want := read(t, rec.dialect, rec.body)
		for _, policy := range []string{"open", "default", "wary"} {
			relayed, view := b.relay(t, rec.dialect, rec.body, policy)
			got := read(t, rec.dialect, relayed.Body)
			equal(t, view.Get("state").Str == "committed", rec.completed)
			switch {
			case rec.completed:
				equal(t, got, want)
			case len(got.Calls) > 0 || got.End.Status == event.Completed:
				t.Errorf("no commit, but the client got %+v", got)
			case got.End.Status == event.Incomplete:
				want.Calls = nil
				equal(t, got, want)
			case want.End.Status == event.Failed:
				equal(t, got.End.Detail, want.End.Detail)
			case want.End.Reason == domain.Refused || want.End.Reason == domain.Length && want.End.FinishReason != "tool_calls":
				t.Errorf("an honest ending became an error: %s", relayed.Body)
			}
		}
	}, func(*testing.T, bench) {})
}

// A key of the right shape. Its middle is what must never be seen.
const secret, core = "AKIA" + "QQ7ZQQ7ZQQ7ZQQ7Z", "QQ7Z"

// places gives, for each path in a recording that leads to strings, those strings.
func places(body string) (lines []string, roots map[int]*tree.Node, byPath map[string][]*tree.Node) {
	lines, roots, byPath = strings.SplitAfter(body, "\n"), map[int]*tree.Node{}, map[string][]*tree.Node{}
	for i, line := range lines {
		data, ok := strings.CutPrefix(line, "data:")
		root, err := tree.Parse([]byte(data))
		if !ok || err != nil {
			continue
		}
		roots[i] = root
		root.Walk(func(n *tree.Node) bool {
			if n.Kind() == '"' {
				path := root.Get("type").Text()
				for up := n; up != nil; up = up.Parent() {
					if path += "/" + up.Key; up.Parent() != nil && up.Parent().Key == "choices" && up.Get("index").Int() != 0 {
						path += "other" // choices are texts of their own
					}
				}
				if n.Parent().Get("thought") != nil {
					path += "thought"
				}
				byPath[path] = append(byPath[path], n)
			}
			return true
		})
	}
	return lines, roots, byPath
}

// plant returns the recording with strings changed.
func plant(body string, change func(byPath map[string][]*tree.Node)) string {
	lines, roots, byPath := places(body)
	change(byPath)
	for i, root := range roots {
		lines[i] = "data: " + root.String() + "\n"
	}
	return strings.Join(lines, "")
}

var (
	// streamed matches the paths of text that clients join from pieces.
	streamed = regexp.MustCompile(`^/(content|refusal|reasoning\w*|arguments/function//tool_calls|text//\w+)/delta/|^/text//parts/|\.delta/delta/$|^content_block_delta/(text|thinking|partial_json)/|/token//`)
	// labels matches those without which a frame means nothing.
	labels = regexp.MustCompile(`^[^/]*/(type|object|role)/`)
	// tried has the paths tried so far, since most recordings share most.
	tried      sync.Map
	everyField = flag.Bool("every-field", false, "plant in each field of each recording, not once in each kind of field")
)

func TestAPlantedSecretGoesNowhere(t *testing.T) {
	eachDialect(t, func(t *testing.T, b bench, rec recording) {
		try := func(what, policy, body string) {
			got, _ := b.relay(t, rec.dialect, body, policy)
			if at := strings.Index(got.Body, core); at >= 0 {
				t.Errorf("planted in %s, it reached the client under %s: %s", what, policy, got.Body[max(0, at-300):min(len(got.Body), at+50)])
			}
			read(t, rec.dialect, got.Body)
		}
		// Everywhere at once keeps repeats in step with their deltas, so that more
		// of the recording passes than with one field at a time.
		for _, policy := range []string{"default", "blocking"} {
			try("all fields", policy, plant(rec.body, func(byPath map[string][]*tree.Node) {
				for path, nodes := range byPath {
					for _, n := range nodes {
						if !labels.MatchString(path) && !strings.Contains(path, "reason/") && !strings.Contains(path, "Reason/") && n.Key != "status" {
							n.SetText(n.Text() + " " + secret + " ")
						}
					}
				}
			}))
		}
		_, _, byPath := places(rec.body)
		for path, nodes := range byPath {
			if _, done := tried.LoadOrStore(fmt.Sprint(rec.dialect, path, rec.completed, len(nodes) > 2), true); done && !*everyField {
				continue
			}
			try(path, "default", plant(rec.body, func(byPath map[string][]*tree.Node) {
				for _, n := range byPath[path] {
					switch {
					case n.Key == "arguments" || n.Key == "failed_generation":
						n.SetText(`{"key":"\u0041` + secret[1:] + `"}`)
					case streamed.MatchString(path) || n.Key == "text" || n.Key == "thinking" || n.Key == "content":
						n.SetText(" " + secret + " ") // glued to its neighbours it would be no key
					default:
						n.SetText(secret)
					}
				}
			}))
			if !streamed.MatchString(path) || len(nodes) < 3 {
				continue
			}
			try(path+" in pieces", "default", plant(rec.body, func(byPath map[string][]*tree.Node) {
				pieces := slices.DeleteFunc(byPath[path], func(n *tree.Node) bool { return n.Text() == "" })
				if len(pieces) > 1 {
					pieces[0].SetText(pieces[0].Text() + " " + secret[:10])
					pieces[1].SetText(secret[10:] + " " + pieces[1].Text())
				}
			}))
		}
	}, func(t *testing.T, b bench) { b.keepsNone(t, core) })
}
