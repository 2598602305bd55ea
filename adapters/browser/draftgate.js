// Follows a draftgate draft. types.d.ts documents the interface.

/** @import { Draft, Options } from "./types.js" */
/**
 * @typedef {{ kind: string, text?: string, call_id?: string, name?: string }} Part
 * @typedef {{ type: "delta", from: number, to: number, parts: Part[] }
 *   | { type: "state" } & Pick<Draft, "state" | "cursor" | "reason" | "detail"> & Partial<Pick<Draft, "actions">>} Frame
 */

const COMMITTED = ["committed", "executed"];
const ENDED = ["cancelled", "incomplete", "failed", "expired"];
const SETTLED = ["succeeded", "failed", "denied", "cancelled", "expired", "compensated"];
const BLANK = { text: "", reasoning: "", calls: [], cursor: 0 };

export class DraftgateError extends Error {
  /** @param {number} status @param {string} code @param {string} message */
  constructor(status, code, message) {
    super(message);
    this.name = "DraftgateError";
    this.status = status;
    this.code = code;
  }
}

/** @type {typeof import("./types.js").follow} */
export function follow(options) {
  const { session, silence = 25_000 } = options;
  if (!options.generation === !session) throw new TypeError("follow needs one of generation and session");

  /** @type {Draft} */
  let draft = { ...BLANK, generation: options.generation, outcome: "open", actions: [], connection: "connecting" };
  let failures = 0;
  const closing = new AbortController();
  const closed = AbortSignal.any(options.signal ? [closing.signal, options.signal] : [closing.signal]);

  /** @param {Partial<Draft>} change */
  function update(change) {
    const now = (draft = { ...draft, ...change });
    // In a task of its own, so that a listener that throws is not taken for a lost connection.
    queueMicrotask(() => options.onChange?.(now));
  }

  /** Opens the stream, or returns nothing if the session has no draft. @param {AbortSignal} signal */
  async function open(signal) {
    if (session && !draft.generation) {
      const response = await request(options, `sessions/${encodeURIComponent(session)}/draft`, { signal });
      // One that was decided while the page reloaded is no longer the session's open one.
      const generation = response.status === 204 ? recall(session) : response.headers.get("Draftgate-Generation");
      if (!generation && response.status === 204) return undefined;
      if (!generation) throw new DraftgateError(response.status, "invalid", "the response has no Draftgate-Generation header");
      remember(session, generation);
      update({ generation });
      if (response.status !== 204) return response;
    }
    return request(options, `generations/${encodeURIComponent(draft.generation ?? "")}/draft?from=${draft.cursor}`, { signal });
  }

  /** Reads one connection, and says whether there is nothing more to follow. */
  async function read() {
    const lost = new AbortController();
    let watchdog = setTimeout(() => lost.abort(), silence);
    try {
      const response = await open(AbortSignal.any([closed, lost.signal]));
      if (!response?.body) return true;
      for await (const frames of batches(response.body)) {
        clearTimeout(watchdog);
        watchdog = setTimeout(() => lost.abort(), silence);
        const [next, whole] = applyAll(draft, frames);
        if (next !== draft) update({ ...next, connection: "live" });
        if (!whole) return false;
        if (frames.length > 0) failures = 0;
        if (draft.outcome !== "open" && draft.actions.every((a) => SETTLED.includes(a.state))) return true;
      }
      return false;
    } finally {
      clearTimeout(watchdog);
      lost.abort();
    }
  }

  async function run() {
    /** @type {Error | undefined} */
    let error;
    while (!closed.aborted) {
      try {
        if (await read()) break;
      } catch (cause) {
        if (cause instanceof DraftgateError && cause.status < 500 && cause.status !== 408 && cause.status !== 429) {
          error = cause;
          break;
        }
      }
      if (closed.aborted) break;
      if (draft.connection !== "reconnecting") update({ connection: "reconnecting" });
      await pause(Math.min(100 * 2 ** failures++, 5000) * (0.5 + Math.random()), closed);
    }
    if (session && !closed.aborted) remember(session, undefined);
    update({ connection: "closed", error });
    return draft;
  }

  return {
    get draft() {
      return draft;
    },
    done: run(),
    close: () => closing.abort(),
    async cancel() {
      if (!draft.generation) throw new DraftgateError(404, "not_found", "the session has shown no generation to cancel");
      const response = await request(options, `generations/${encodeURIComponent(draft.generation)}/cancel`, { method: "POST" });
      return (await response.json()).state;
    },
  };
}

/** @param {Options} options @param {string} path @param {RequestInit} init */
async function request({ url = "", token }, path, init) {
  const headers = { Authorization: `Bearer ${typeof token === "function" ? await token() : token}` };
  const response = await fetch(`${url.replace(/\/$/, "")}/v1/${path}`, { ...init, headers });
  if (response.ok) return response;
  const body = await response.json().catch(() => undefined);
  throw new DraftgateError(response.status, body?.error?.code ?? "unknown", body?.error?.message ?? `HTTP ${response.status}`);
}

/**
 * Yields the frames of each piece that arrives; none for a heartbeat. A frame is one data line.
 * @param {ReadableStream<Uint8Array>} body
 */
async function* batches(body) {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  for (let rest = "", piece; !(piece = await reader.read()).done; ) {
    const lines = decoder.decode(piece.value, { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    yield lines.filter((line) => line.startsWith("data:")).map((line) => /** @type {Frame} */ (JSON.parse(line.slice(5))));
  }
}

/**
 * Applies frames up to the first that shows that one was missed, and says whether none was.
 * @param {Draft} draft @param {Frame[]} frames @returns {[Draft, boolean]}
 */
function applyAll(draft, frames) {
  for (const frame of frames) {
    const next = apply(draft, frame);
    if (!next) return [draft, false];
    draft = next;
  }
  return [draft, true];
}

/**
 * The viewer's rule: a delta from 0 replaces, one from the cursor appends, and an old one is ignored.
 * @param {Draft} draft @param {Frame} frame @returns {Draft | undefined}
 */
function apply(draft, frame) {
  if (frame.type === "state") {
    const { state, reason, detail, actions = [] } = frame;
    const outcome = COMMITTED.includes(state ?? "") ? "committed" : ENDED.includes(state ?? "") ? "ended" : "open";
    return frame.cursor === draft.cursor ? { ...draft, state, reason, detail, actions, outcome } : undefined;
  }
  if (frame.type !== "delta") return draft;
  if (frame.from !== 0 && frame.from !== draft.cursor) return frame.to <= draft.cursor ? draft : undefined;
  const next = { ...draft, ...(frame.from === 0 && BLANK), cursor: frame.to };
  for (const { kind, text = "", call_id, name = "" } of frame.parts) {
    if (kind === "tool_call") next.calls = [...next.calls, { call_id, name }];
    else if (kind === "reasoning") next.reasoning += text;
    else next.text += text;
  }
  return next;
}

/** @param {number} ms @param {AbortSignal} signal @returns {Promise<void>} */
function pause(ms, signal) {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, ms);
    signal.addEventListener("abort", wake);
    function wake() {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    }
  });
}

// A tab remembers the id of a session's unfinished generation, and never its text.
// Storage may be missing or forbidden, and following works without it.

/** @param {string} session */
function recall(session) {
  try {
    return sessionStorage.getItem(`draftgate.session.${session}`);
  } catch {
    return null;
  }
}

/** @param {string} session @param {string | undefined} generation */
function remember(session, generation) {
  try {
    if (generation) sessionStorage.setItem(`draftgate.session.${session}`, generation);
    else sessionStorage.removeItem(`draftgate.session.${session}`);
  } catch {
    // as above
  }
}
