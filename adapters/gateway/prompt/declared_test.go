package prompt_test

import (
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/prompt"
)

func TestWhatARequestDeclares(t *testing.T) {
	for _, c := range []struct {
		dialect             dialect.Name
		body, tools, schema string
	}{
		{
			dialect.OpenAIChat,
			`{"tools":[{"type":"custom","custom":{"name":"sql"}}],"functions":[{"name":"old","parameters":{"type":"object"}}],"response_format":{"type":"json_object"}}`,
			`{"old":{"type":"object"},"sql":{}}`, `{"type":"object"}`,
		},
		{
			dialect.OpenAIResponses,
			`{"tools":[{"type":"shell"},{"type":"web_search"},{"type":"namespace","name":"crm","tools":[{"type":"function","name":"find"}]}],
			  "input":[{"type":"function_call","name":"earlier"},{"type":"tool_search_output","tools":[{"name":"loaded"}]}],"text":{"format":{"type":"text"}}}`,
			`{"find":{},"loaded":{},"shell_call":{}}`, ``,
		},
		{dialect.Anthropic, "\ufeff" + `{"tools":[{"type":"bash_20250124","name":"bash"}],"output_format":{"type":"json_schema","schema":true}}`, `{"bash":{}}`, `true`},
		{
			dialect.Gemini,
			`{"tools":{"function_declarations":[{"name":"f","parameters":{"type":"OBJECT","properties":{
			  "type":{"type":"STRING","enum":["A"],"nullable":true},"n":{"type":"ARRAY","min_items":"1","items":{"type":"INTEGER","enum":["7"],"format":"enum"}}}}}]},
			  "generationConfig":{"responseMimeType":"application/json"}}`,
			`{"f":{"type":"object","properties":{"type":{"type":["string","null"],"enum":["A",null]},"n":{"type":"array","minItems":1,"items":{"type":"integer","enum":[7]}}}}}`, `{}`,
		},
	} {
		r, err := prompt.Parse(c.dialect, []byte(c.body))
		if err != nil {
			t.Fatal(err)
		}
		if tools, _ := json.Marshal(r.Tools(), json.Deterministic(true)); string(tools) != c.tools || string(r.Schema()) != c.schema {
			t.Errorf("%s declares the tools %s and the schema %s", c.dialect, tools, r.Schema())
		}
	}
}
