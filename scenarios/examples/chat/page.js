// The page, on the AI SDK's own chat client. With React, useChat takes the same
// transport, and stands in for the class and its state.

import { AbstractChat, DefaultChatTransport } from "ai";

/** @typedef {import("ai").UIMessage<unknown, { state: { state: string }, action: { tool: string, state: string } }>} Message */

/** What to say of a generation that is decided, and of an action. @type {Record<string, string>} */
const endings = { committed: "Ready", executed: "Done", cancelled: "Stopped", incomplete: "Interrupted", failed: "Interrupted", expired: "Interrupted" };
/** @type {Record<string, string>} */
const underWay = { awaiting_approval: "waits for approval", ready: "is on its way", dispatched: "is on its way", unknown: "may have happened; we are finding out" };

/** @param {Message} message */
const stateOf = (message) => message.parts.find((part) => part.type === "data-state")?.data.state ?? "";
/** @param {Message} message */
const actionsOf = (message) => message.parts.filter((part) => part.type === "data-action").map((part) => part.data);
/** Whether more can happen. The chat's own status cannot tell. @param {Message} message */
const unfinished = (message) => message.role === "user" || !(stateOf(message) in endings) || actionsOf(message).some(({ state }) => state in underWay);
/** @param {Message} message */
const committed = (message) => ["committed", "executed"].includes(stateOf(message));

/** Gets a fresh view token. */
async function access() {
  const { draftgate, session, token } = await (await fetch("/api/token", { method: "POST" })).json();
  return { api: `${draftgate}/v1`, session, headers: { Authorization: `Bearer ${token}` } };
}

/** @extends {AbstractChat<Message>} */
class Chat extends AbstractChat {}

/** @type {import("ai").ChatState<Message>} */
const initial = {
  status: "ready",
  error: undefined,
  messages: JSON.parse(sessionStorage.getItem("messages") ?? "[]"),
  pushMessage: (message) => (state.messages = [...state.messages, structuredClone(message)]),
  popMessage: () => (state.messages = state.messages.slice(0, -1)),
  replaceMessage: (i, message) => (state.messages = state.messages.with(i, structuredClone(message))),
  snapshot: (thing) => structuredClone(thing),
};
/** Each change redraws the page. @type {typeof initial} */
const state = new Proxy(initial, { set: (target, name, value) => (queueMicrotask(render), Reflect.set(target, name, value)) });

/** @type {Chat} */
const chat = new Chat({
  state,
  transport: new DefaultChatTransport({
    api: "/api/chat",
    // The model is not reminded of an answer that it never finished.
    prepareSendMessagesRequest: ({ messages }) => ({ body: { messages: messages.filter((m) => m.role === "user" || committed(m)) } }),
    // A message's id is its generation's. Until there is one, the session finds it.
    async prepareReconnectToStreamRequest() {
      const { api, session, headers } = await access();
      const source = chat.lastMessage?.role === "assistant" ? `generations/${chat.lastMessage.id}` : `sessions/${session}`;
      return { api: `${api}/${source}/draft?format=ai-sdk`, headers };
    },
  }),
  onError() {
    // An ending is an error too. After any other, the stream has broken.
    if (chat.lastMessage?.role === "assistant" && unfinished(chat.lastMessage)) setTimeout(() => chat.status === "error" && chat.resumeStream(), 1000);
  },
});

const list = /** @type {HTMLElement} */ (document.querySelector("ol"));
const [form] = document.getElementsByTagName("form");
const [input] = document.getElementsByTagName("input");
const [send, stop] = document.getElementsByTagName("button");

/** @param {string} tag @param {...(string | Node)} children */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {Message} message */
function item(message) {
  const text = message.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
  const actions = actionsOf(message).map(({ tool, state }) => `${tool}: ${underWay[state] ?? state}`);
  const label = message.role === "user" ? "You" : (endings[stateOf(message)] ?? "Draft");
  return element("li", element("small", label), element("p", text), ...actions.map((action) => element("strong", action)));
}

function render() {
  sessionStorage.setItem("messages", JSON.stringify(chat.messages));
  list.replaceChildren(...chat.messages.map(item));
  const last = chat.lastMessage;
  if (chat.error && last && unfinished(last)) list.append(element("li", chat.error.message));
  send.disabled = chat.status === "submitted" || chat.status === "streaming";
  stop.disabled = last?.role !== "assistant" || !unfinished(last);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  void chat.sendMessage({ text: input.value });
  form.reset();
});

// chat.stop() would only disconnect. This stops the model, and the stream then says who won.
stop.onclick = async () => {
  const { api, headers } = await access();
  await fetch(`${api}/generations/${chat.lastMessage?.id}/cancel`, { method: "POST", headers });
};

render();
if (chat.lastMessage && unfinished(chat.lastMessage)) void chat.resumeStream();
