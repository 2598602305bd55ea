// Shows a draft, always under a label that says how far it may be trusted.

import { follow } from "/draftgate.js";
import { fill, h } from "./dom.js";
import { alertBox, attempt, button, muted, report } from "./ui.js";

/** @import { Draft } from "../../browser/types.js" */

/** @param {Draft} draft @returns {[tone: string, label: string, meaning: string]} */
function verdict({ outcome, state, reason, connection }) {
  if (outcome === "committed") return ["good", "Ready", "Whole, valid and committed."];
  if (outcome === "ended") {
    return [state === "failed" ? "bad" : "warn", "Interrupted draft", `Nothing was committed: ${state}${reason ? ` (${reason})` : ""}.`];
  }
  if (connection === "closed") return ["warn", "Draft", "No longer followed. Do not rely on it."];
  const meanings = { connecting: "Connecting…", reconnecting: "The connection was lost. Resuming…", live: "Still being written. Do not rely on it yet." };
  return ["live", "Draft", meanings[connection]];
}

/**
 * @param {object} options
 * @param {string} options.generation
 * @param {string} options.token
 * @param {AbortSignal} options.signal
 * @param {false | (() => unknown)} [options.cancel] what Stop does, if not the follower's own cancel; false hides it
 * @param {(draft: Draft) => void} [options.onChange]
 * @param {typeof verdict} judge
 */
export function draftPanel({ generation, token, signal, cancel, onChange }, judge = verdict) {
  const status = h("p", { class: "row", role: "status" });
  const problem = alertBox();
  const stop = button("Stop", attempt(problem, () => (cancel || follower.cancel)()));
  const reasoning = h("p", { class: "prose reasoning", dir: "auto", "aria-label": "Reasoning" });
  const text = h("p", { class: "prose text", dir: "auto" });
  const notes = h("div", { class: "notes muted" });
  const panel = h("section", { "aria-label": "Draft" }, h("header", {}, status, stop), reasoning, text, notes, problem);
  const follower = follow({ generation, token, signal, onChange: (draft) => signal.aborted || (show(draft), onChange?.(draft)) });

  /** @param {Draft} draft */
  function show(draft) {
    const [tone, label, meaning] = judge(draft);
    panel.className = `draft ${draft.outcome} ${tone}`;
    if (status.textContent !== label + meaning) fill(status, h("strong", { class: `badge ${tone}` }, label), muted(meaning));
    stop.hidden = cancel === false || draft.outcome !== "open";
    grow(reasoning, draft.reasoning);
    grow(text, draft.text);
    fill(notes, draft.calls.map((call) => h("p", {}, "Tool call: ", h("code", {}, call.name))), draft.detail && h("p", {}, "Why: ", draft.detail));
    if (draft.error) report(problem, draft.error);
  }
  show(follower.draft);
  return { panel, redraw: () => show(follower.draft) };
}

/** The verdict on a draft whose committed text no longer stands. @param {() => string} why says so, if that is the case */
export function unlessOutdated(why) {
  return /** @type {typeof verdict} */ ((draft) => (draft.outcome === "committed" && why() ? ["plain", "Earlier draft", why()] : verdict(draft)));
}

/** Appends where it can, so that a selection lasts while the text grows. @param {Element} element @param {string} text */
function grow(element, text) {
  const node = element.firstChild;
  if (node instanceof Text && text.startsWith(node.data)) node.appendData(text.slice(node.length));
  else element.textContent = text;
}
