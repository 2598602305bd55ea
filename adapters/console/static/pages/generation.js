import { actionList } from "../action.js";
import { api, may, tables, url } from "../api.js";
import { fill, h } from "../dom.js";
import { draftPanel, unlessOutdated } from "../draft.js";
import { live } from "../live.js";
import { machine } from "../machine.js";
import { current } from "../session.js";
import { timeline } from "../timeline.js";
import { badge, card, facts, generationLink, heading, json, muted, when, who } from "../ui.js";
import { versionsCard } from "../versions.js";
import { matchTable } from "./matches.js";

/** @import { Action, Generation, Match, Route, Step, Version } from "../types.js" */

/** @param {string} id @returns {Promise<[Generation, { transitions: Step[], versions: Version[] }, { matches: Match[], next?: string }, { actions: Action[] }]>} */
function load(id) {
  return Promise.all([
    api("GET", url`/v1/generations/${id}`).then((view) => ({ ...view, draft: undefined, next_seq: undefined })),
    api("GET", url`/v1/generations/${id}/history`),
    api("GET", url`/v1/matches?generation=${id}&limit=20`),
    api("GET", url`/v1/actions?generation=${id}`),
  ]);
}

/** @param {Route} route */
export async function generation({ id, signal }) {
  const first = await load(id);
  let [view] = first;
  let told = "";
  const actions = actionList();
  const state = h("div", { class: "row" });
  const [results, below, aside] = [h("div", { class: "stack" }), h("div", { class: "stack" }), h("div", { class: "stack" })];
  const draft = draftPanel({
    generation: id, token: current()?.token ?? "", signal,
    // Through api, so that the ledger names the person.
    cancel: may("POST /v1/generations/{id}/cancel") && (() => api("POST", url`/v1/generations/${id}/cancel`)),
    onChange(now) {
      const status = JSON.stringify([now.state, now.actions]);
      if (status !== told) refresh();
      told = status;
    },
  }, unlessOutdated(() => outdated(view)));

  /** @param {typeof first} data */
  function show([now, history, found, ordered]) {
    view = now;
    const decided = history.versions.length > 0 || tables.endings.includes(view.state);
    draft.redraw();
    draft.panel.hidden = Boolean(view.erased);
    actions.show(ordered.actions);
    fill(state, badge(view.state), view.retracted && badge("retracted"));
    fill(results, Boolean(view.erased) && h("p", { class: "notice plain" }, "Its content has been erased. Its history stays."),
      resultCard(view, ordered.actions.length > 0), view.violations && card("Violations", h("ul", {}, view.violations.map((path) => h("li", {}, h("code", {}, path))))));
    fill(below,
      card("Matches", found.matches.length > 0 ? matchTable(found.matches, false) : muted(decided ? "No guardrail matched." : "Matches in the output are recorded with the decision."),
        found.next && h("a", { href: url`#/matches?generation=${id}` }, "All of its matches")),
      versionsCard(view, history.versions, () => refresh()), card("Details", details(view)));
    fill(aside, card("Path", machine(history.transitions.map((step) => step.state))), card("Timeline", timeline(history.transitions)));
  }
  show(first);
  const { problem, refresh } = live(signal, () => load(id), show);

  return [heading("Generation", h("code", {}, id), state), problem,
    h("div", { class: "columns" }, h("div", { class: "stack" }, draft.panel, results, actions.element, below), aside)];
}

/** Says why the text that was first committed no longer stands, if it does not. @param {Generation} view */
function outdated({ result, retracted }) {
  if (retracted) return "The result was retracted. No version stands.";
  return result && result.version > 1 ? `Version ${result.version} has replaced it.` : "";
}

/** What the result has beyond the draft: a later text, and the calls that have no action to show them. @param {Generation} view @param {boolean} hasActions */
function resultCard({ result }, hasActions) {
  if (!result) return undefined;
  const calls = hasActions && result.tool_calls.length === 1 ? [] : result.tool_calls;
  return (result.version > 1 || calls.length > 0) && card(`Result, version ${result.version}`,
    result.version > 1 && [h("p", {}, badge("committed", "Ready")), h("p", { class: "prose", dir: "auto" }, result.text)],
    calls.map((call) => [h("code", {}, call.name), json(call.arguments)]));
}

/** @param {Generation} view */
function details(view) {
  const sibling = (/** @type {"session" | "principal" | "operation"} */ label) => {
    const value = view[label];
    return value && h("a", { href: url`#/generations?${label}=${value}` }, value);
  };
  return facts([
    ["Opened", when(view.created_at)],
    ["Policy", view.policy && [view.policy, " ", muted(h("code", {}, view.policy_version))]],
    ["Session", sibling("session")], ["Principal", sibling("principal")], ["Operation", sibling("operation")],
    ["Prompt version", view.prompt_version], ["Parent", generationLink(view.parent)], ["Provider's id", view.provider_id],
    ["Cancelled", view.cancelled_by && who(view.cancelled_by)],
    ["Digest", view.result && h("code", {}, view.result.digest)],
    ["Metadata", view.metadata && json(view.metadata)],
  ]);
}
