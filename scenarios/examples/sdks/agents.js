// One agent with one tool, on each provider's own SDK and its streaming helper. Only
// the clients' base URL and key have to do with draftgate.

import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";

const { DRAFTGATE_URL: url = "http://127.0.0.1:8750", AGENT_TOKEN: apiKey = "", MODEL: model = "" } = process.env;

export const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey });
export const anthropic = new Anthropic({ baseURL: url, apiKey });
export const gemini = new GoogleGenAI({ httpOptions: { baseUrl: url }, apiKey });

export const tool = { name: "find_order", description: "Says where an order is." };
export const schema = { type: /** @type {const} */ ("object"), properties: { order: { type: /** @type {const} */ ("string") } }, required: ["order"] };
const maxTurns = 10;

/**
 * Works on a task, and returns the provider's word for how its last answer ended.
 * @callback Agent
 * @param {string} task
 * @param {(input: unknown) => object} run The tool.
 * @param {(text: string) => void} show Gets the draft, piece by piece.
 * @returns {Promise<string | null | undefined>}
 */

/** @type {Agent} */
async function openaiChat(task, run, show) {
  const runner = openai.chat.completions.runTools({
    model,
    stream: true,
    messages: [{ role: "user", content: task }],
    tools: [{ type: "function", function: { ...tool, parameters: schema, parse: JSON.parse, function: run } }],
  });
  runner.on("content", (text) => show(text));
  return (await runner.finalChatCompletion()).choices[0].finish_reason;
}

/** @type {Agent} */
async function openaiResponses(task, run, show) {
  /** @type {OpenAI.Responses.ResponseInput} */
  const input = [{ role: "user", content: task }];
  for (let turn = 0; turn < maxTurns; turn++) {
    const stream = openai.responses.stream({ model, input, tools: [{ type: "function", ...tool, parameters: schema, strict: false }] });
    stream.on("response.output_text.delta", ({ delta }) => show(delta));
    const response = await stream.finalResponse();
    const calls = response.output.filter((item) => item.type === "function_call");
    if (calls.length === 0) return response.incomplete_details?.reason ?? response.status;
    for (const { type, call_id, name, arguments: text } of calls) {
      input.push({ type, call_id, name, arguments: text }, { type: "function_call_output", call_id, output: JSON.stringify(run(JSON.parse(text))) });
    }
  }
  throw new Error("the model does not come to an end");
}

/** @type {Agent} */
async function anthropicMessages(task, run, show) {
  const runner = anthropic.beta.messages.toolRunner({
    model,
    stream: true,
    max_tokens: 1024,
    max_iterations: maxTurns,
    messages: [{ role: "user", content: task }],
    tools: [betaTool({ ...tool, inputSchema: schema, run: (input) => JSON.stringify(run(input)) })],
  });
  for await (const stream of runner) await stream.on("text", (text) => show(text)).done();
  return (await runner).stop_reason;
}

/** @type {Agent} */
async function geminiChat(task, run, show) {
  /** @type {import("@google/genai").CallableTool} */
  const callable = {
    tool: async () => ({ functionDeclarations: [{ ...tool, parametersJsonSchema: schema }] }),
    callTool: async (calls) => calls.map(({ id, name, args }) => ({ functionResponse: { id, name, response: { output: run(args) } } })),
  };
  const chat = gemini.chats.create({ model, config: { tools: [callable] } });
  let ending;
  for await (const { candidates: [candidate] = [] } of await chat.sendMessageStream({ message: task })) {
    for (const part of candidate?.content?.parts ?? []) show(part.text ?? "");
    ending = candidate?.finishReason ?? ending;
  }
  return ending;
}

export const agents = { "openai-chat": openaiChat, "openai-responses": openaiResponses, anthropic: anthropicMessages, gemini: geminiChat };
