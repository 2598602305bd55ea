import { may } from "../api.js";
import { h } from "../dom.js";
import { liveList } from "../live.js";
import { badge, empty, field, generationLink, heading, muted, select, table, when } from "../ui.js";

/** @import { Match, Route } from "../types.js" */

/** @param {Route} route */
export function matches(route) {
  const value = (/** @type {string} */ name) => route.query.get(name) ?? "";
  const filters = [
    field("Action", select({ name: "action" }, [["", "Any"], "block", "mask", "flag"], value("action"))),
    field("Stage", select({ name: "stage" }, [["", "Any"], "input", "output"], value("stage"))),
    ...["Rule", "Entity", "Policy", "Generation"].map((label) => field(label, h("input", { name: label.toLowerCase(), value: value(label.toLowerCase()), placeholder: "Any" }))),
  ];
  return [
    heading("Matches", "Where a guardrail applied. The text is kept only under log_raw_matches, and shown only to auditors."),
    ...liveList("matches", route, filters, (items, filtered) =>
      items.length > 0 ? matchTable(items, true) : empty(filtered ? "No match fits these filters." : "No guardrail has matched yet.")),
  ];
}

/** @param {Match[]} items @param {boolean} placed whether to say where and when each was found */
export function matchTable(items, placed) {
  const linked = may("GET /v1/generations/{id}");
  return table(["Rule", "Action", "Entity", "Stage", "Text", ...(placed ? ["Policy", "Generation", "When"] : [])], items.map((m) => [
    m.rule, badge(m.action), m.entity, m.stage, m.matched ? h("code", {}, m.matched) : muted(`bytes ${m.start}–${m.end}`),
    ...(placed ? [m.policy, linked ? generationLink(m.generation) : m.generation, when(m.at)] : []),
  ]));
}
