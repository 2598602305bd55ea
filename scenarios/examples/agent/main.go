// Command agent is a whole agent loop on the official OpenAI SDK, with draftgate as
// its base URL. It holds no credential of the bank and never calls it: its tool
// handler only waits for what draftgate has done, and tells the model. Both
// commands read its key, which has only the role relay, from AGENT_TOKEN.
//
//	draftgate serve --config scenarios/examples/agent/draftgate.yaml
//	go run ./scenarios/examples/agent -model MODEL 'Pay invoice 17: 40 EUR'
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

func main() {
	url := flag.String("url", "http://127.0.0.1:8750", "draftgate's address")
	model := flag.String("model", "", "the model to ask")
	flag.Parse()
	a := newAgent(*url, os.Getenv("AGENT_TOKEN"), *model, os.Stdout)
	if err := a.run(context.Background(), strings.Join(flag.Args(), " ")); err != nil {
		log.Fatal(err)
	}
}

type agent struct {
	client openai.Client
	model  string
	out    io.Writer
}

func newAgent(url, token, model string, out io.Writer) agent {
	return agent{openai.NewClient(option.WithBaseURL(url+"/v1/"), option.WithAPIKey(token)), model, out}
}

var transfer = openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
	Name: "transfer", Description: openai.String("Pay an invoice, in whole euros."),
	Parameters: openai.FunctionParameters{
		"type": "object", "required": []string{"invoice", "amount"},
		"properties": map[string]any{"invoice": map[string]string{"type": "string"}, "amount": map[string]string{"type": "integer"}},
	},
})

const maxTurns = 10

// run works on a task until the model answers without a call. It is safe to run
// again after a crash: a call that has had its effect gets the same receipt.
func (a agent) run(ctx context.Context, task string) error {
	messages := []openai.ChatCompletionMessageParamUnion{openai.UserMessage(task)}
	for range maxTurns {
		answer, generation, err := a.ask(ctx, messages)
		if err != nil || len(answer.ToolCalls) == 0 {
			return err
		}
		messages = append(messages, answer.ToParam())
		for _, call := range answer.ToolCalls {
			outcome, err := a.await(ctx, generation, call.ID)
			if err != nil {
				return err
			}
			messages = append(messages, openai.ToolMessage(outcome, call.ID))
		}
	}
	return errors.New("the model does not come to an end")
}

// ask prints the draft as it comes, and returns the answer with its generation's id.
// An answer that is not committed ends in an error.
func (a agent) ask(ctx context.Context, messages []openai.ChatCompletionMessageParamUnion) (answer openai.ChatCompletionMessage, generation string, err error) {
	var response *http.Response
	stream := a.client.Chat.Completions.NewStreaming(ctx, openai.ChatCompletionNewParams{
		Model: a.model, Messages: messages, Tools: []openai.ChatCompletionToolUnionParam{transfer},
	}, option.WithResponseInto(&response))
	defer stream.Close()
	var whole openai.ChatCompletionAccumulator
	for stream.Next() {
		whole.AddChunk(stream.Current())
		for _, choice := range stream.Current().Choices {
			fmt.Fprint(a.out, choice.Delta.Content)
		}
	}
	fmt.Fprintln(a.out)
	if stream.Err() != nil || len(whole.Choices) == 0 {
		return answer, "", errors.Join(errors.New("the model gave no answer"), stream.Err())
	}
	return whole.Choices[0].Message, response.Header.Get("Draftgate-Generation"), nil
}

// outcome is the part of an action that the model is told.
type outcome struct {
	State  string          `json:"state"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
}

// await is the tool handler. Each request is held until the action is settled or
// unknown, or for 30 seconds.
func (a agent) await(ctx context.Context, generation, callID string) (string, error) {
	for {
		var found struct {
			Actions []outcome `json:"actions"`
		}
		err := a.client.Get(ctx, "actions", nil, &found,
			option.WithQuery("generation", generation), option.WithQuery("call_id", callID), option.WithQuery("wait", "30s"))
		if err != nil {
			return "", err
		}
		if len(found.Actions) == 0 {
			return "", errors.New("draftgate does not run this tool: give it `run` in the policy")
		}
		switch o := found.Actions[0]; o.State {
		case "awaiting_approval", "ready", "dispatched":
		default:
			text, err := json.Marshal(o)
			return string(text), err
		}
	}
}
