// A browser's way to a draft over NATS: the official client, a WebSocket and a view token.

import assert from "node:assert/strict";
import test from "node:test";
import { wsconnect } from "@nats-io/nats-core";
import { network, open, until } from "./rig.js";

/** @typedef {{ type: "delta", from: number, to: number, parts: { text?: string }[] } | { type: "state", state: string, cursor: number }} Frame */

/** @param {string} host @param {string} token */
async function connect(host, token) {
  const me = await fetch(`http://${host}/v1/me`, { headers: { Authorization: `Bearer ${token}` } });
  const { inbox } = await me.json();
  return wsconnect({ servers: `ws://${host}/nats`, token, inboxPrefix: inbox, reconnectTimeWait: 20, reconnectJitter: 0, maxReconnectAttempts: -1 });
}

/** @param {import("@nats-io/nats-core").NatsConnection} nc @param {string} id */
async function watch(nc, id) {
  const draft = { text: "", cursor: 0, state: "", live: 0, reconnects: 0 };

  /** The viewer's rule. It returns false if a frame was missed. @param {Frame} frame */
  function apply(frame) {
    if (frame.type === "state") {
      if (frame.cursor === draft.cursor) draft.state = frame.state;
      return frame.cursor <= draft.cursor;
    }
    if (frame.from !== 0 && frame.from !== draft.cursor) return frame.to <= draft.cursor;
    draft.text = (frame.from === 0 ? "" : draft.text) + frame.parts.map((part) => part.text ?? "").join("");
    draft.cursor = frame.to;
    return true;
  }

  async function catchUp() {
    const reply = await nc.request(`draftgate.catchup.default.${id}`, JSON.stringify({ from: draft.cursor }), { timeout: 20_000 });
    for (const line of reply.string().split("\n")) apply(JSON.parse(line));
  }

  nc.subscribe(`draftgate.draft.default.${id}`, {
    callback(error, message) {
      assert.ifError(error);
      draft.live++;
      if (!apply(message.json())) void catchUp();
    },
  });
  void (async () => {
    for await (const { type } of nc.status()) {
      if (type !== "reconnect") continue;
      await catchUp();
      draft.reconnects++;
    }
  })();
  await catchUp();
  return draft;
}

test("a viewer joins late, loses its connection, and catches up", async (t) => {
  const wire = await network(t);
  const model = await open("g1");
  await model.say("Grüße 👋, before joining. ");
  const nc = await connect(wire.host, model.viewToken);
  t.after(() => nc.close());
  const draft = await watch(nc, "g1");
  assert.match(draft.text, /^Grüße 👋, before/);
  await model.say("Heard live. ");
  await until(() => draft.live > 0 && draft.text.includes("Heard"));

  wire.down();
  await model.say("Said while away. ");
  assert.doesNotMatch(draft.text, /while/);
  wire.up();
  await until(() => draft.reconnects === 1);
  assert.match(draft.text, /Said while/);

  await model.say("The end.");
  await model.end();
  await until(() => draft.state === "committed");
  assert.equal(draft.text, "Grüße 👋, before joining. Heard live. Said while away. The end.");
});

test("a view token shows no other draft", async (t) => {
  const [mine] = await Promise.all([open("mine"), open("theirs")]);
  const nc = await connect((await network(t)).host, mine.viewToken);
  t.after(() => nc.close());
  const refusal = await nc.subscribe("draftgate.draft.default.theirs").closed;
  assert.match(String(refusal), /Permissions Violation/);
});
