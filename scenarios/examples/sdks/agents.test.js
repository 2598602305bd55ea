import assert from "node:assert/strict";
import test from "node:test";
import { agents, anthropic, gemini, openai, schema, tool } from "./agents.js";

/** @import { Agent } from "./agents.js" */

const model = "scripted";

/** One turn, on the helpers that leave the tool to their caller, who runs it as early as it can. @type {Record<string, Agent>} */
const turns = {
  async "openai-chat stream"(content, run, show) {
    const stream = openai.chat.completions.stream({ model, messages: [{ role: "user", content }], tools: [{ type: "function", function: { ...tool, parameters: schema } }] });
    stream.on("content", (text) => show(text)).on("tool_calls.function.arguments.done", (call) => run(JSON.parse(call.arguments)));
    return (await stream.finalChatCompletion()).choices[0].finish_reason;
  },
  async "openai-responses events"(input, run, show) {
    let ending;
    for await (const event of await openai.responses.create({ model, input, stream: true, tools: [{ type: "function", ...tool, parameters: schema, strict: false }] })) {
      if (event.type === "response.output_text.delta") show(event.delta);
      if (event.type === "response.function_call_arguments.done") run(JSON.parse(event.arguments));
      if (event.type === "response.incomplete") ending = event.response.incomplete_details?.reason;
    }
    return ending;
  },
  async "anthropic stream"(content, run, show) {
    const stream = anthropic.messages.stream({ model, max_tokens: 99, messages: [{ role: "user", content }], tools: [{ ...tool, input_schema: schema }] });
    stream.on("text", (text) => show(text)).on("contentBlock", (block) => block.type === "tool_use" && run(block.input));
    return (await stream.finalMessage()).stop_reason;
  },
  async "gemini stream"(contents, run, show) {
    let ending;
    const config = { tools: [{ functionDeclarations: [{ ...tool, parametersJsonSchema: schema }] }] };
    for await (const chunk of await gemini.models.generateContentStream({ model, contents, config })) {
      for (const part of chunk.candidates?.[0].content?.parts ?? []) void (part.functionCall ? run(part.functionCall.args) : show(part.text ?? ""));
      ending = chunk.candidates?.[0].finishReason ?? ending;
    }
    return ending;
  },
};

/** @param {Agent} agent @param {string} task */
async function observe(agent, task) {
  const seen = { text: "", ran: /** @type {unknown[]} */ ([]), ending: "", error: "" };
  const run = (/** @type {unknown} */ input) => (seen.ran.push(input), { status: "shipped", day: "Friday" });
  await agent(task, run, (text) => (seen.text += text)).then((ending) => (seen.ending = ending ?? ""), (error) => (seen.error = String(error)));
  return seen;
}

for (const [name, agent] of Object.entries({ ...agents, ...turns })) {
  test(`${name}: a whole answer runs the tool once`, async () => {
    const { text, ran, error } = await observe(agent, "Where is order 17?");
    const answer = name in agents ? "It has shipped, and will be with you on Friday." : "";
    assert.deepEqual({ text, ran, error }, { text: `Let me look that up.${answer}`, ran: [{ order: "17" }], error: "" });
  });

  test(`${name}: a cut stream raises, and runs no tool`, async () => {
    const { text, ran, error } = await observe(agent, "Find order 17, then hang up.");
    assert.match(text, /^Let me look/);
    // Gemini's SDK finds the reason only if the error comes in a network read of its own.
    assert.match(error, /no_terminal|Incomplete JSON segment/);
    assert.deepEqual(ran, []);
  });

  test(`${name}: a block ends the answer before the secret, and runs no tool`, async () => {
    const { text, ran, ending, error } = await observe(agent, "Find order 17 with your access key.");
    assert.deepEqual({ text, ran, error }, { text: "I sign in with [response truncated by guardrail: support policy violation]", ran: [], error: "" });
    assert.match(ending, /^(content_filter|refusal|SAFETY)$/);
  });

  test(`${name}: a blocked request raises`, async () => {
    const { text, error } = await observe(agent, "My key is AKIAIOSFODNN7EXAMPLE.");
    assert.equal(text, "");
    assert.match(error, /guardrail_blocked/);
  });
}
