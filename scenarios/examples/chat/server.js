// The backend of a web chat. It holds a key, asks the model through the gateway, and
// gives the page only a view token. It keeps no stream and no answer: draftgate does.

import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { build } from "esbuild";
import OpenAI from "openai";

/** @import { IncomingMessage, ServerResponse } from "node:http" */

const { DRAFTGATE_URL: draftgate = "http://127.0.0.1:8750", CHAT_TOKEN: key = "", MODEL: model = "", ADDRESS = "127.0.0.1:3000" } = process.env;
const gateway = new OpenAI({ baseURL: `${draftgate}/v1`, apiKey: key });

/** @type {OpenAI.ChatCompletionTool} */
const refund = {
  type: "function",
  function: {
    name: "refund",
    description: "Asks for an order to be refunded. A person decides.",
    parameters: { type: "object", required: ["order", "euros"], properties: { order: { type: "string" }, euros: { type: "integer" } } },
  },
};

/** Stands in for your sign-in: whoever holds the cookie owns that chat. @param {IncomingMessage} request */
const sessionOf = (request) => /(?:^|; )chat=([\w-]{36})/.exec(request.headers.cookie ?? "")?.[1] ?? randomUUID();

/** @param {string} session @returns {Promise<string>} */
const viewToken = async (session) => /** @type {{ token: string }} */ (await gateway.post("/view-tokens", { body: { session } })).token;

/** Sets the model going, and answers with its draft. @param {IncomingMessage} request @param {ServerResponse} response */
async function chat(request, response) {
  const session = sessionOf(request);
  const { messages } = /** @type {{ messages: import("ai").UIMessage[] }} */ (await json(request));
  const turns = messages.map(({ role, parts }) => ({
    role: /** @type {"user"} */ (role === "assistant" ? role : "user"),
    content: parts.map((part) => (part.type === "text" ? part.text : "")).join(""),
  }));
  const asked = await gateway.chat.completions
    .create({ model, stream: true, messages: turns, tools: [refund] }, { headers: { "Draftgate-Session": session } })
    .asResponse();
  await asked.body?.cancel();

  const left = new AbortController();
  response.on("close", () => left.abort());
  const draft = await fetch(`${draftgate}/v1/generations/${asked.headers.get("Draftgate-Generation")}/draft?format=ai-sdk`, {
    headers: { Authorization: `Bearer ${await viewToken(session)}` },
    signal: left.signal,
  });
  response.writeHead(draft.status, { "Content-Type": "text/event-stream", "X-Accel-Buffering": "no" });
  await pipeline(draft.body ?? [], response);
}

const page = await readFile(new URL("index.html", import.meta.url));
const bundle = await build({ absWorkingDir: import.meta.dirname, entryPoints: ["page.js"], bundle: true, format: "esm", write: false });

/** @param {IncomingMessage} request @param {ServerResponse} response */
async function serve(request, response) {
  switch (`${request.method} ${request.url}`) {
    case "GET /":
      response.setHeader("Set-Cookie", `chat=${sessionOf(request)}; HttpOnly; SameSite=Strict`);
      return response.setHeader("Content-Type", "text/html; charset=utf-8").end(page);
    case "GET /page.js":
      return response.setHeader("Content-Type", "text/javascript").end(bundle.outputFiles[0].contents);
    case "POST /api/token": {
      const session = sessionOf(request);
      return response.end(JSON.stringify({ draftgate, session, token: await viewToken(session) }));
    }
    case "POST /api/chat":
      return chat(request, response);
    default:
      return response.writeHead(404).end();
  }
}

const address = new URL(`http://${ADDRESS}`);
createServer((request, response) =>
  // A stream that breaks must not look as if it had ended.
  serve(request, response).catch((error) => (response.headersSent ? response.destroy() : response.writeHead(502).end(String(error)))),
).listen(Number(address.port), address.hostname, () => console.log(`The chat is at ${address}`));
