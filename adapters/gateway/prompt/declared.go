package prompt

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/adapters/gateway/tree"
)

const anything = "{}"

// builtIn gives, for each tool of the Responses API that has no name, the item
// with which the model calls on the client.
var builtIn = map[string]string{
	"computer": "computer_call", "computer_use": "computer_call", "computer_use_preview": "computer_call",
	"local_shell": "local_shell_call", "shell": "shell_call", "apply_patch": "apply_patch_call",
	"tool_search": "tool_search_call", "mcp": "mcp_approval_request",
}

// computerUse has the functions that Gemini's computerUse tool stands for.
var computerUse = strings.Fields(`open_web_browser wait_5_seconds go_back go_forward search navigate click_at hover_at
	type_text_at key_combination scroll_document scroll_at drag_and_drop`)

type toolSet map[string]jsontext.Value

// Tools returns the schemas of the tools that the model may ask the client to run.
func (r *Request) Tools() map[string]jsontext.Value {
	tools := toolSet{}
	tools.addAll(field(r.root, "tools"))
	tools.addAll(field(r.root, "functions"))
	if r.dialect == dialect.OpenAIResponses {
		tools.addAll(r.root.Get("input")) // a tool search loads more
	}
	return tools
}

func (s toolSet) addAll(list *tree.Node) {
	for tool := range list.Each() {
		if list.Key == "input" {
			s.addAll(tool.Get("tools"))
			continue
		}
		for function := range field(tool, "functiondeclarations").Each() {
			s.add(function.Get("name").Text(), geminiSchema(function, "parameters", "parametersjsonschema"))
		}
		if field(tool, "computeruse") != nil {
			for _, name := range computerUse {
				s.add(name, nil)
			}
		}
		if nested := tool.Get("tools"); nested != nil {
			s.addAll(nested)
			continue
		}
		named := cmp.Or(field(tool, "function"), field(tool, "custom"), tool)
		s.add(cmp.Or(named.Get("name").Text(), builtIn[tool.Get("type").Text()]), rawJSON(cmp.Or(field(named, "parameters"), field(named, "inputschema"))))
	}
}

func (s toolSet) add(name string, schema jsontext.Value) {
	// A call does not say from which namespace a name is, so a clash has no schema.
	if other, clash := s[name]; schema == nil || clash && !bytes.Equal(other, schema) {
		schema = jsontext.Value(anything)
	}
	if name != "" {
		s[name] = schema
	}
}

// Schema returns what the text of the answer must fit, or nil if it need not be JSON.
func (r *Request) Schema() jsontext.Value {
	if config := field(r.root, "generationconfig"); r.dialect == dialect.Gemini {
		if field(config, "responsemimetype").Text() != "application/json" {
			return nil
		}
		return orAnything(geminiSchema(config, "responseschema", "responsejsonschema"))
	}
	format := cmp.Or(field(r.root, "responseformat"), field(r.root, "text", "format"), field(r.root, "outputconfig", "format"), field(r.root, "outputformat"))
	switch format.Get("type").Text() {
	case "json_object":
		return jsontext.Value(`{"type":"object"}`)
	case "json_schema":
		return orAnything(rawJSON(cmp.Or(format.Get("json_schema"), format).Get("schema")))
	}
	return nil
}

func orAnything(schema jsontext.Value) jsontext.Value {
	if schema == nil {
		return jsontext.Value(anything)
	}
	return schema
}

// geminiSchema returns the schema that holder has in one of Gemini's two styles.
func geminiSchema(holder *tree.Node, openAPI, jsonSchema string) jsontext.Value {
	if schema := field(holder, jsonSchema); schema != nil {
		return rawJSON(schema)
	}
	schema := field(holder, openAPI).Clone()
	fromOpenAPI(schema)
	return rawJSON(schema)
}

// counts are keywords whose numbers Gemini's SDKs write as strings.
var counts = map[string]string{
	"minitems": "minItems", "maxitems": "maxItems", "minlength": "minLength", "maxlength": "maxLength",
	"minproperties": "minProperties", "maxproperties": "maxProperties",
}

// fromOpenAPI turns a schema in Gemini's OpenAPI style into JSON Schema.
func fromOpenAPI(schema *tree.Node) {
	schema.Drop(func(n *tree.Node) bool {
		return n.Kind() == 0 || n.Key == "format" || strings.EqualFold(n.Text(), "type_unspecified") && n.Key == "type"
	})
	kind := strings.ToLower(schema.Get("type").Text())
	for _, keyword := range schema.Kids() {
		switch name := fold(keyword.Key); name {
		case "type":
			if kind != "" {
				keyword.SetText(kind)
			}
		case "items", "additionalproperties":
			fromOpenAPI(keyword)
		case "properties", "anyof", "defs":
			keyword.Rename(cmp.Or(map[string]string{"anyof": "anyOf", "defs": "$defs"}[name], keyword.Key))
			for _, inner := range keyword.Kids() {
				fromOpenAPI(inner)
			}
		case "ref":
			keyword.Rename("$ref")
			keyword.SetText(strings.Replace(keyword.Text(), "#/defs/", "#/$defs/", 1))
		case "enum":
			for _, choice := range keyword.Kids() {
				if text := choice.Text(); kind != "string" && kind != "" && jsontext.Value(text).IsValid() {
					choice.SetJSON(strings.TrimSpace(text))
				}
			}
		default:
			if counts[name] != "" {
				keyword.Rename(counts[name])
				keyword.SetInt(keyword.Int())
			}
		}
	}
	if schema.Get("nullable").Kind() == 't' {
		allowNull(schema)
	}
}

func allowNull(schema *tree.Node) {
	schema.Delete("nullable")
	if kind := schema.Get("type"); kind.Kind() == '"' && kind.Text() != "null" {
		kind.SetJSON(`[` + kind.String() + `,"null"]`)
	}
	for key, null := range map[string]string{"enum": "null", "anyOf": `{"type":"null"}`} {
		if list := schema.Get(key); list.Kind() == '[' && len(list.Kids()) > 0 {
			list.SetJSON(strings.TrimSuffix(list.String(), "]") + "," + null + "]")
		}
	}
}
