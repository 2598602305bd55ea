package gateway_test

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"

	"github.com/draftgate/draftgate/adapters/dialect"
)

// talk is a conversation that an application has through one SDK.
type talk struct {
	url, token string
	streamed   bool
	prompt     string
	// structured asks for JSON with the shape of the tool's arguments.
	structured bool
}

// turn is what the SDK has made of one answer.
type turn struct {
	text, finish string
	// calls has each name with its arguments.
	calls []string
	err   error
}

// The one tool, and its result.
const tool, toolResult = "book", "booked for bo@example.org"

var (
	properties = map[string]any{"day": map[string]any{"type": "integer"}}
	schema     = map[string]any{"type": "object", "properties": properties, "required": []string{"day"}}
)

// sdk runs a tool loop, and returns every turn.
type sdk struct {
	dialect                dialect.Name
	run                    func(context.Context, talk) []turn
	stop, length, filtered string
}

var sdks = []sdk{
	{dialect.OpenAIChat, chat, "stop", "length", "content_filter"},
	{dialect.OpenAIResponses, respond, "completed", "max_output_tokens", "content_filter"},
	{dialect.Anthropic, message, "end_turn", "max_tokens", "refusal"},
	{dialect.Gemini, generate, "STOP", "MAX_TOKENS", "SAFETY"},
}

func loop(next func(*turn)) (turns []turn) {
	for {
		var t turn
		next(&t)
		if turns = append(turns, t); t.err != nil || len(t.calls) == 0 {
			return turns
		}
	}
}

func openAI(t talk) openai.Client {
	return openai.NewClient(option.WithBaseURL(t.url+"/v1"), option.WithAPIKey(t.token))
}

func chat(ctx context.Context, k talk) []turn {
	client := openAI(k)
	params := openai.ChatCompletionNewParams{
		Model: "m", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(k.prompt)},
		Tools: []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: tool, Parameters: schema})},
	}
	if k.structured {
		params.ResponseFormat.OfJSONSchema = &openai.ResponseFormatJSONSchemaParam{JSONSchema: openai.ResponseFormatJSONSchemaJSONSchemaParam{Name: "day", Schema: schema}}
	}
	return loop(func(t *turn) {
		var acc openai.ChatCompletionAccumulator
		answer := &acc.ChatCompletion
		if k.streamed {
			stream := client.Chat.Completions.NewStreaming(ctx, params)
			for stream.Next() {
				if !acc.AddChunk(stream.Current()) {
					t.err = errors.New("the accumulator refused a chunk")
				}
			}
			t.err = errors.Join(t.err, stream.Err())
		} else {
			answer, t.err = client.Chat.Completions.New(ctx, params)
		}
		if answer == nil || len(answer.Choices) == 0 {
			return
		}
		said := answer.Choices[0].Message
		t.text, t.finish, params.Messages = said.Content, answer.Choices[0].FinishReason, append(params.Messages, said.ToParam())
		for _, call := range said.ToolCalls {
			t.calls, params.Messages = append(t.calls, call.Function.Name+call.Function.Arguments), append(params.Messages, openai.ToolMessage(toolResult, call.ID))
		}
	})
}

func respond(ctx context.Context, k talk) []turn {
	client := openAI(k)
	params := responses.ResponseNewParams{Model: "m", Tools: []responses.ToolUnionParam{responses.ToolParamOfFunction(tool, schema, false)}}
	input := &params.Input.OfInputItemList
	*input = append(*input, responses.ResponseInputItemParamOfMessage(k.prompt, "user"))
	if k.structured {
		params.Text.Format = responses.ResponseFormatTextConfigParamOfJSONSchema("day", schema)
	}
	return loop(func(t *turn) {
		answer := &responses.Response{}
		var items []responses.ResponseOutputItemUnion
		if k.streamed {
			stream := client.Responses.NewStreaming(ctx, params)
			for stream.Next() {
				switch e := stream.Current(); e.Type {
				case "response.output_text.delta":
					t.text += e.Delta
				case "response.output_item.done":
					items = append(items, e.Item)
				case "response.completed", "response.incomplete":
					if answer = &e.Response; answer.OutputText() != t.text {
						t.err = errors.New("the snapshot does not say what the deltas did")
					}
				}
			}
			t.err = errors.Join(t.err, stream.Err())
		} else if answer, t.err = client.Responses.New(ctx, params); t.err != nil {
			return
		} else {
			t.text, items = answer.OutputText(), answer.Output
		}
		if t.finish = answer.IncompleteDetails.Reason; t.finish == "" {
			t.finish = string(answer.Status)
		}
		for _, item := range items {
			if item.Type == "function_call" {
				call := item.AsFunctionCall()
				var result responses.ResponseInputItemFunctionCallOutputParam
				t.err = errors.Join(t.err, json.Unmarshal([]byte(`{"call_id":"`+call.CallID+`","output":"`+toolResult+`"}`), &result))
				t.calls = append(t.calls, call.Name+call.Arguments)
				*input = append(*input, responses.ResponseInputItemParamOfFunctionCall(call.Arguments, call.CallID, call.Name), responses.ResponseInputItemUnionParam{OfFunctionCallOutput: &result})
			}
		}
	})
}

func anthropicAnswer(ctx context.Context, k talk, params anthropic.MessageNewParams) (*anthropic.Message, error) {
	client := anthropic.NewClient(anthropicoption.WithBaseURL(k.url), anthropicoption.WithAPIKey(k.token))
	if !k.streamed {
		return client.Messages.New(ctx, params)
	}
	var answer anthropic.Message
	stream := client.Messages.NewStreaming(ctx, params)
	for stream.Next() {
		if err := answer.Accumulate(stream.Current()); err != nil {
			return nil, err
		}
	}
	return &answer, stream.Err()
}

func message(ctx context.Context, k talk) []turn {
	params := anthropic.MessageNewParams{
		Model: "m", MaxTokens: 100, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(k.prompt))},
		Tools: []anthropic.ToolUnionParam{anthropic.ToolUnionParamOfTool(anthropic.ToolInputSchemaParam{Properties: properties, Required: []string{"day"}}, tool)},
	}
	if k.structured {
		params.OutputConfig.Format.Schema = schema
	}
	return loop(func(t *turn) {
		var answer *anthropic.Message
		if answer, t.err = anthropicAnswer(ctx, k, params); answer == nil {
			return
		}
		t.finish, params.Messages = string(answer.StopReason), append(params.Messages, answer.ToParam())
		for _, block := range answer.Content {
			if t.text += block.Text; block.Type == "tool_use" {
				t.calls = append(t.calls, block.Name+string(block.Input))
				params.Messages = append(params.Messages, anthropic.NewUserMessage(anthropic.NewToolResultBlock(block.ID, toolResult, false)))
			}
		}
	})
}

func generate(ctx context.Context, k talk) []turn {
	client, err := genai.NewClient(ctx, &genai.ClientConfig{APIKey: k.token, Backend: genai.BackendGeminiAPI, HTTPOptions: genai.HTTPOptions{BaseURL: k.url}})
	if err != nil {
		return []turn{{err: err}}
	}
	shape := &genai.Schema{Type: genai.TypeObject, Required: []string{"day"}, MinProperties: genai.Ptr[int64](1), Properties: map[string]*genai.Schema{
		"day": {Type: genai.TypeInteger, Nullable: new(true)},
	}}
	config := &genai.GenerateContentConfig{Tools: []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{{Name: tool, Parameters: shape}}}}}
	if k.structured {
		config.ResponseMIMEType, config.ResponseSchema = "application/json", shape
	}
	// A chat keeps a turn in its history only if it finds every chunk valid.
	session, err := client.Chats.Create(ctx, "m", config, nil)
	if err != nil {
		return []turn{{err: err}}
	}
	next := genai.NewPartFromText(k.prompt)
	return loop(func(t *turn) {
		take := func(chunk *genai.GenerateContentResponse, err error) bool {
			if t.err = err; err != nil {
				return false
			}
			t.finish = string(chunk.Candidates[0].FinishReason)
			for _, part := range chunk.Candidates[0].Content.Parts {
				if t.text += part.Text; part.FunctionCall != nil {
					args, _ := json.Marshal(part.FunctionCall.Args)
					t.calls = append(t.calls, part.FunctionCall.Name+string(args))
				}
			}
			return true
		}
		if k.streamed {
			session.SendStream(ctx, next)(take)
		} else {
			take(session.Send(ctx, next))
		}
		next = genai.NewPartFromFunctionResponse(tool, map[string]any{"output": toolResult})
	})
}
