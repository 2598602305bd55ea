// useChat is AbstractChat with its state kept in React, so this is the code that it runs.

import assert from "node:assert/strict";
import test from "node:test";
import { AbstractChat, DefaultChatTransport, readUIMessageStream } from "ai";
import { adminKey, network, open, post, server, until } from "./rig.js";

/** @import { UIMessage } from "ai" */

/** @param {string} path @param {string} token */
function transport(path, token, host = server.host) {
  return new DefaultChatTransport({
    prepareReconnectToStreamRequest: () => ({ api: `http://${host}/v1/${path}/draft?format=ai-sdk`, headers: { Authorization: `Bearer ${token}` } }),
  });
}

/** @param {UIMessage | undefined} message */
const textOf = (message) => message?.parts.map((part) => (part.type === "text" ? part.text : "")).join("") ?? "";

/** @extends {AbstractChat<UIMessage>} */
class Tab extends AbstractChat {
  /** @type {string | undefined} */
  finishReason;
  /** The inputs of the tools that the page was asked to run. @type {unknown[]} */
  ran = [];

  /** @param {Parameters<typeof transport>} source */
  constructor(...source) {
    super({
      transport: transport(...source),
      onFinish: ({ finishReason }) => (this.finishReason = finishReason),
      onToolCall: ({ toolCall }) => void this.ran.push(toolCall.input),
      state: {
        status: "ready",
        error: undefined,
        messages: [],
        pushMessage: (message) => this.messages.push(structuredClone(message)),
        popMessage: () => this.messages.pop(),
        replaceMessage: (i, message) => (this.messages[i] = structuredClone(message)),
        snapshot: (thing) => structuredClone(thing),
      },
    });
  }

  get text() {
    return this.messages.map(textOf).join("");
  }

  /** @param {string} type @returns {any} */
  part(type) {
    return this.lastMessage?.parts.find((part) => part.type === type);
  }
}

test("a chat survives a lost connection, a refresh and a second tab", async (t) => {
  const wire = await network(t);
  const { token } = await post("/v1/view-tokens", { session: "chat" });
  const tab = new Tab("sessions/chat", token, wire.host);
  await tab.resumeStream();
  assert.deepEqual([tab.status, tab.messages], ["ready", []]);

  const model = await open("reply", { session: "chat" });
  await model.say("Grüße 👋, before the cut. ");
  const first = tab.resumeStream();
  await until(() => tab.text.includes("before the"));
  wire.down();
  await first;
  assert.equal(tab.status, "error");

  await model.say("Said while away. ");
  wire.up();
  const second = new Tab("sessions/chat", token);
  const reading = Promise.all([tab.resumeStream(), second.resumeStream()]);
  await until(() => tab.text.includes("while") && second.text.includes("while"));
  assert.equal(second.part("data-state").data.state, "buffered");
  await model.say("The end.");
  const { result } = await model.end();
  await reading;
  assert.equal(result.text, "Grüße 👋, before the cut. Said while away. The end.");
  for (const each of [tab, second]) {
    assert.deepEqual([each.status, each.finishReason, each.text], ["ready", "stop", result.text]);
    assert.deepEqual(each.messages.map(({ id }) => id), ["reply"]);
    assert.deepEqual(each.part("data-state").data, { generation: "reply", state: "committed" });
  }

  assert.equal(await transport("sessions/chat", token).reconnectToStream({ chatId: "chat" }), null);
  const stream = await transport("generations/reply", token).reconnectToStream({ chatId: "chat" });
  assert.ok(stream);
  let last;
  for await (const message of readUIMessageStream({ stream, terminateOnError: true })) last = message;
  assert.equal(textOf(last), result.text);
});

test("an ending without a result is an error, and runs no tool", async () => {
  const endings = { length: { status: "incomplete", reason: "length" }, error: { status: "failed" }, other: undefined };
  for (const [finishReason, ending] of Object.entries(endings)) {
    const model = await open(finishReason, { tools: { search: { type: "object" } } });
    const tab = new Tab(`generations/${finishReason}`, adminKey);
    const reading = tab.resumeStream();
    await model.say("Half of an answer. ");
    await model.call("search", { q: "x" });
    await until(() => tab.part("data-call"));
    const view = await (ending ? model.end(ending) : post(`/v1/generations/${finishReason}/cancel`));
    await reading;
    assert.deepEqual([tab.status, tab.finishReason, tab.text, tab.ran], ["error", finishReason, view.draft.text, []]);
    assert.equal(tab.error?.message, `${view.state} (${view.reason}): ${view.detail}`);
  }
});

test("calls come after the commit, and their arguments never to a view token", async () => {
  const model = await open("calls", { policy: "payments", tools: { search: { type: "object" } } });
  const [page, backend] = [new Tab("generations/calls", model.viewToken), new Tab("generations/calls", adminKey)];
  const reading = Promise.all([page.resumeStream(), backend.resumeStream()]);
  await model.call("search", { q: "private" });
  await model.call("transfer", { to: "private" });
  await until(() => backend.part("data-call"));
  assert.deepEqual(backend.ran, []);

  const { actions } = await model.end();
  await until(() => page.part("data-action")?.data.state === "awaiting_approval");
  await post(`/v1/actions/${actions[0].id}/deny`);
  await reading;
  assert.deepEqual(backend.ran, [{ q: "private" }], "draftgate runs the transfer, so the client must not");
  assert.deepEqual([backend.finishReason, backend.part("tool-transfer").state], ["tool-calls", "output-error"]);
  assert.deepEqual([page.status, page.ran, page.part("data-action").data.state], ["ready", [], "denied"]);
  assert.doesNotMatch(JSON.stringify(page.messages), /private/);
});
