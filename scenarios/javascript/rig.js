// The backend's side of a test, and a network that can fail.

import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

export const server = new URL(process.env.DRAFTGATE_URL ?? "");
export const adminKey = process.env.DRAFTGATE_TOKEN ?? "";

/** @param {string} path @param {object} body @returns {Promise<any>} */
export async function post(path, body = {}) {
  const response = await fetch(new URL(path, server), {
    method: "POST",
    headers: { Authorization: `Bearer ${adminKey}` },
    body: JSON.stringify(body),
  });
  const reply = await response.json();
  assert.ok(response.ok, JSON.stringify(reply));
  return reply;
}

/** Opens a generation, and returns its producer. @param {string} id @param {object} fields */
export async function open(id, fields = {}) {
  const opened = await post("/v1/generations", { id, ...fields });
  let seq = 0;
  /** @param {object} event */
  const send = (event) => post(`/v1/generations/${id}/events`, { seq: ++seq, ...event });
  return {
    viewToken: String(opened.view_token),
    /** @param {string} text */
    say: (text) => send({ type: "delta", text }),
    /** @param {string} name @param {object} input */
    call: (name, input) => send({ type: "delta", kind: "tool_call", item: name, call_id: `call_${name}`, name, text: JSON.stringify(input) }),
    end: (fields = {}) => send({ type: "end", status: "completed", ...fields }),
  };
}

/** Relays connections to the server, until it goes down. @param {import("node:test").TestContext} t */
export async function network(t) {
  /** @type {Set<net.Socket>} */
  const sockets = new Set();
  let up = true;
  const relay = net.createServer((near) => {
    if (!up) return void near.destroy();
    const far = net.connect(Number(server.port), server.hostname);
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  function down() {
    up = false;
    for (const socket of sockets) socket.destroy();
  }
  t.after(() => {
    down();
    relay.close();
  });
  return { host: `127.0.0.1:${/** @type {net.AddressInfo} */ (relay.address()).port}`, down, up: () => (up = true) };
}

/** Waits until a condition holds. @param {() => unknown} condition */
export async function until(condition) {
  for (const deadline = Date.now() + 20_000; !condition(); await sleep(5)) {
    assert.ok(Date.now() < deadline, `still waiting for ${condition}`);
  }
}
