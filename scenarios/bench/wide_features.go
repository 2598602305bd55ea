package main

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/scenarios/gateway/mock"
	"github.com/draftgate/draftgate/scenarios/rig"
)

// job is a generation, whichever way it comes in.
type job struct {
	mock.Answer
	// masked, if set, is the text that the guard makes of it.
	masked string
	// policy, if set, is YAML to use in place of pii_shield.
	policy string
	// reorder, if set, mixes up the events after the open.
	reorder func(events []string)
	// messages are the prompt's, and image goes in the last. tools is how many it
	// declares beside the answer's.
	messages []string
	image    string
	tools    int
}

const (
	allRoutes = `.`
	// someRoutes are one of each kind, for what does not depend on the dialect.
	someRoutes = `^events|gateway/openai-chat$`
	// prompts are the same whether the answer is streamed or not.
	promptRoutes = `gateway/.*whole`
)

var features = []struct {
	name, about, unit string
	usual             int
	routes            string
	job               func(size int) job
}{
	{"text", "deltas of prose, code and other scripts", "delta", 300, allRoutes, func(n int) job { return says(mixed(n)) }},
	{"padded", "deltas with OpenAI's random padding", "delta", 300, `openai-[a-z]*$`, func(n int) job {
		return job{Answer: mock.Answer{Text: mixed(n), Padded: true}}
	}},
	{"numbers", "deltas of a table of figures", "delta", 300, someRoutes, func(n int) job {
		return says(draw(n, "| ", " | 2031", "-04", "-17", " | 4", "8.25", " | 7", "%", " | 1,", "024", " |\n"))
	}},
	{"masks", "addresses to mask", "mask", 30, `^events|gateway/[^/]*$`, func(n int) job {
		j := says(cut(strings.Repeat("Write to ann@example.org. ", n), 4))
		j.masked = strings.Repeat("Write to [EMAIL]. ", n)
		return j
	}},
	{"word", "deltas of one unbroken word", "delta", 300, someRoutes, func(n int) job { return says(cut(encoded(3*n), 4)) }},
	{"items", "blocks of text", "item", 30, `^events|anthropic|responses|gemini/whole`, func(n int) job {
		return job{Answer: mock.Answer{Text: mixed(n), Apart: true}}
	}},
	{"reversed", "deltas that arrive last first", "delta", 300, `^events|^nats`, func(n int) job {
		return job{Answer: mock.Answer{Text: mixed(n)}, reorder: func(events []string) { slices.Reverse(events) }}
	}},
	{"shuffled", "deltas in any order", "delta", 300, `^events|^nats`, func(n int) job {
		return job{Answer: mock.Answer{Text: mixed(n)}, reorder: func(events []string) {
			seeded().Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		}}
	}},
	{"calls", "tool calls", "call", 10, allRoutes, func(n int) job {
		return job{Answer: mock.Answer{Tool: "record", Arguments: records(1), Calls: n}}
	}},
	{"arguments", "records in one call's arguments, in 8 deltas each", "record", 40, allRoutes, func(n int) job {
		return job{Answer: mock.Answer{Tool: "record", Arguments: records(n), Pieces: 8 * n}}
	}},
	{"file", "KiB in one string of a call's arguments", "KiB", 4, someRoutes, func(n int) job {
		return job{Answer: mock.Answer{Tool: "record", Arguments: `{"file":` + rig.Quote(strings.Join(words(170*n), "")) + `,"rows":[]}`, Pieces: 64 * n}}
	}},
	{"fields", "fields of one object in a call's arguments", "field", 100, someRoutes, func(n int) job {
		fields := list(n, func(i int) string { return fmt.Sprintf(`"f%dx":%d`, n-i, i%90) })
		return job{Answer: mock.Answer{Tool: "record", Arguments: `{` + fields + `,"rows":[]}`, Pieces: n}}
	}},
	{"structured", "records in an answer under a schema and a check", "record", 40, someRoutes, func(n int) job {
		j := says(cut(records(n), 8))
		j.policy = `{guardrails: [{preset: pii_shield}], schema: ` + recordsSchema + `, checks: [{expr: "json.rows.all(r, r.count >= 0)", message: negative}]}`
		return j
	}},
	{"keywords", "deltas under 200 keyword rules", "delta", 300, someRoutes, underRules(keywordRule)},
	{"regexes", "deltas under 200 regex rules", "delta", 300, someRoutes, underRules(regexRule)},
	{"messages", "messages in a prompt", "message", 20, promptRoutes, func(n int) job {
		var j job
		for deltas := range slices.Chunk(mixed(100*n), 100) {
			j.messages = append(j.messages, strings.Join(deltas, ""))
		}
		return j
	}},
	{"history", "messages in a prompt, each with values to mask", "message", 20, `gateway/openai-chat/whole`, func(n int) job {
		return job{messages: draw(n, `{"customer":"ann@example.org","phone":"+1 415 555 2671"}`, "Her card is 4111 1111 1111 1111, from 203.0.113.7.")}
	}},
	{"message", "KiB in a prompt's one message", "KiB", 20, promptRoutes, func(n int) job {
		return job{messages: []string{strings.ToValidUTF8(strings.Join(mixed(n<<9), "")[:n<<10], "")}}
	}},
	{"image", "KiB of base64 in a prompt's image", "KiB", 200, promptRoutes, func(n int) job {
		// A rule that masks or blocks would refuse what it cannot read.
		return job{image: encoded(n * 768), policy: "guardrails: [{preset: pii_shield, action: flag}]"}
	}},
	{"tools", "tools that a prompt declares", "tool", 5, promptRoutes, func(n int) job { return job{tools: n} }},
}

func init() {
	for _, f := range features {
		for _, r := range routes() {
			if regexp.MustCompile(f.routes).MatchString(r.name) {
				registerWide(line{f.name + "/" + r.name, f.about, f.unit, f.usual, func(w *wide, size int) (trial, error) {
					return w.send(f.job(size), r)
				}})
			}
		}
	}
}

func says(deltas []string) job { return job{Answer: mock.Answer{Text: deltas}} }

const (
	keywordRule = `{name: r%d, type: keyword, keywords: [falcon%[1]dx, "the project %[1]d", "%[1]d rival"]}`
	regexRule   = `{name: r%d, type: regex, pattern: '(?i)\b[a-z]{2,8}-%[1]d-\d{4,6}\b|secret%[1]d\s*=\s*\S+', action: mask}`
)

func underRules(rule string) func(int) job {
	return func(n int) job {
		j := says(words(n))
		j.policy = "guardrails: [" + list(200, func(i int) string { return fmt.Sprintf(rule, i) }) + "]"
		return j
	}
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(2, 2)) }

// draw goes round the pieces in order.
func draw(count int, pieces ...string) []string {
	return slices.Repeat(pieces, count/len(pieces)+1)[:count]
}

var scraps = strings.Split(" The| quarter|ly| report| shows|,| that| \"growth\"| was| 3.5%|.| 请|确认|订单| Größe| спасибо| 🙂|\n\n|## |**| `go`| func| main|() {|\n\t|x[i]| := | nil|}|\\n| <b>| &| https|://| e.g.| v2| -", "|")

// mixed is deltas that the guard lets pass.
func mixed(count int) []string {
	r, deltas := seeded(), make([]string, count)
	for i := range deltas {
		deltas[i] = scraps[r.IntN(len(scraps))]
	}
	return deltas
}

// words is deltas of ASCII that hardly ever repeat, so that no cache has seen them.
func words(count int) []string {
	r, deltas := seeded(), make([]string, count)
	for i := range deltas {
		word := []byte{" \n-=_    "[r.IntN(9)]}
		for range 2 + r.IntN(7) {
			word = append(word, "etaoinshrdlucmkeyqzx012"[r.IntN(23)])
		}
		deltas[i] = string(word)
	}
	return deltas
}

// cut takes ASCII.
func cut(text string, size int) (deltas []string) {
	for piece := range slices.Chunk([]byte(text), size) {
		deltas = append(deltas, string(piece))
	}
	return deltas
}

// encoded is so many random bytes, in base64.
func encoded(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it cannot fail
	return base64.StdEncoding.EncodeToString(data)
}

const recordsSchema = `{"type":"object","required":["rows"],"properties":{"rows":{"type":"array","items":{"type":"object","required":["sku"],` +
	`"properties":{"sku":{"type":"string","description":"The article, as the catalogue names it."},"count":{"type":"integer"},"note":{"type":"string"}}}}}}`

func records(count int) string {
	return `{"rows":[` + list(count, func(i int) string {
		return fmt.Sprintf(`{"count":%d,"note":"Leave it by the \"side\" door.","sku":"A%d"}`, i%90, i)
	}) + `]}`
}

// ask returns the path and the body of a job's request to the gateway.
func (j job) ask(name dialect.Name, streamed bool) (path, body string) {
	form := requestForms[name]
	var tools string
	if j.Tool != "" || j.tools > 0 {
		tools = fmt.Sprintf(form.tools, list(max(1, j.tools), func(i int) string {
			return fmt.Sprintf(form.tool, strings.TrimSuffix(fmt.Sprint("record_", i), "_0"), recordsSchema)
		}))
	}
	messages := list(len(j.messages), func(i int) string { return fmt.Sprintf(form.message, fmt.Sprintf(form.text, rig.Quote(j.messages[i]))) })
	if j.image != "" {
		messages = fmt.Sprintf(form.message, fmt.Sprintf(form.image, j.image))
	} else if messages == "" {
		messages = fmt.Sprintf(form.message, fmt.Sprintf(form.text, `"Go on."`))
	}
	path, _ = mock.Ask(name, streamed, "", "")
	return path, fmt.Sprintf(form.body, messages, tools, streamed)
}

var requestForms = map[dialect.Name]struct{ body, message, text, image, tools, tool string }{
	dialect.OpenAIChat: {
		`{"model":"m","messages":[%s]%s,"stream":%t}`, `{"role":"user","content":[%s]}`, `{"type":"text","text":%s}`,
		`{"type":"image_url","image_url":{"url":"data:image/png;base64,%s"}}`, `,"tools":[%s]`, `{"type":"function","function":{"name":%q,"parameters":%s}}`,
	},
	dialect.OpenAIResponses: {
		`{"model":"m","input":[%s]%s,"stream":%t}`, `{"role":"user","content":[%s]}`, `{"type":"input_text","text":%s}`,
		`{"type":"input_image","image_url":"data:image/png;base64,%s"}`, `,"tools":[%s]`, `{"type":"function","name":%q,"parameters":%s}`,
	},
	dialect.Anthropic: {
		`{"model":"m","messages":[%s]%s,"stream":%t}`, `{"role":"user","content":[%s]}`, `{"type":"text","text":%s}`,
		`{"type":"image","source":{"type":"base64","media_type":"image/png","data":"%s"}}`, `,"tools":[%s]`, `{"name":%q,"input_schema":%s}`,
	},
	dialect.Gemini: {
		`{"contents":[%[1]s]%[2]s}`, `{"role":"user","parts":[%s]}`, `{"text":%s}`,
		`{"inlineData":{"mimeType":"image/png","data":"%s"}}`, `,"tools":[{"functionDeclarations":[%s]}]`, `{"name":%q,"parametersJsonSchema":%s}`,
	},
}
