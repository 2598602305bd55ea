// Shows an action, with the decisions that it waits for.

import { api, may, url } from "./api.js";
import { fill, h } from "./dom.js";
import { timeline } from "./timeline.js";
import { alertBox, attempt, badge, button, confirmed, facts, generationLink, json, visible, when } from "./ui.js";

/** @import { Action } from "./types.js" */

/**
 * A list of actions in which each keeps its place, so that no button moves under a pointer.
 * One that leaves the list is looked up, and stays to show how it went.
 */
export function actionList() {
  const element = h("div", { class: "stack" });
  /** @type {Map<string, ReturnType<typeof actionCard>>} */
  const cards = new Map();
  /** @param {Action[]} actions */
  function show(actions) {
    for (const action of actions) {
      if (!cards.has(action.id)) cards.set(action.id, actionCard(element.appendChild(h("article", { class: "card action", tabindex: -1 }))));
      cards.get(action.id)?.show(action);
    }
  }
  /** The ids of those that are shown as still under way. */
  const unsettled = () => [...cards].filter(([, card]) => card.unsettled()).map(([id]) => id);
  return { element, show, unsettled };
}

/** @param {HTMLElement} element */
function actionCard(element) {
  const problem = alertBox();
  const note = h("input", { placeholder: "Note (optional)", "aria-label": "Note", maxlength: 1000 });
  const history = h("details");
  /** @type {Action | undefined} */
  let shown;

  /** @param {Action} action */
  function decisions(action) {
    /** @param {string} verb @param {object} body */
    const send = async (verb, body) => {
      show(await api("POST", url`/v1/actions/${action.id}/${verb}`, { ...body, note: note.value }));
      element.focus({ preventScroll: true });
    };
    /** @param {string} outcome @param {string} claim */
    const resolve = (outcome, claim) => attempt(problem, async () => {
      const advice = h("p", {}, "Check with the tool's own records first. Your answer goes into the ledger.");
      if (await confirmed(`Record that it ${claim}?`, "Record it", advice)) await send("resolve", { outcome });
    });
    if (action.state === "awaiting_approval" && may("POST /v1/actions/{id}/approve")) {
      const decide = (/** @type {string} */ verb) => attempt(problem, () => send(verb, { digest: action.digest }));
      return [note, button("Deny", decide("deny")), button("Approve", decide("approve"), "primary")];
    }
    if (action.state === "unknown" && may("POST /v1/actions/{id}/resolve")) {
      return [note, button("It did not happen", resolve("failed", "did not happen")), button("It happened", resolve("succeeded", "happened"))];
    }
    return [];
  }

  /** @param {Action} action */
  function show(action) {
    // A history only grows, so a shorter one is an answer that was overtaken.
    if (shown && (action.history.length < shown.history.length || JSON.stringify(action) === JSON.stringify(shown))) return;
    shown = action;
    // If it shrank, the buttons of the next one would move up.
    element.style.minHeight = `${element.offsetHeight}px`;
    const approval = action.state === "awaiting_approval" ? action.approval : undefined;
    fill(history, h("summary", {}, "History"), timeline(action.history));
    fill(element,
      h("div", { class: "row spread" }, h("h3", {}, visible(action.description || action.tool)), badge(action.state)),
      action.state === "unknown" && h("p", { class: "notice warn" }, "The call was sent and no clear answer came back. It may or may not have had its effect."),
      h("div", { class: "halves" },
        facts([
          ["Tool", h("code", {}, action.tool)],
          ["Generation", generationLink(action.generation)],
          ["For", action.principal],
          ["Why ask", approval?.detail],
          ["May repeat", approval?.earlier?.map((other) => h("p", {}, visible(other.description ?? ""), " ", badge(other.state), " ", generationLink(other.generation)))],
          ["Expires", when(approval?.expires_at)],
          ["Error", action.error],
          ["Reply", action.result !== undefined && json(action.result)],
        ]),
        json(action.arguments)),
      history, problem, h("div", { class: "row end" }, decisions(action)));
  }

  return { show, unsettled: () => ["awaiting_approval", "ready", "dispatched", "unknown"].includes(shown?.state ?? "") };
}
