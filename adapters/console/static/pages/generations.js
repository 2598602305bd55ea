import { tables } from "../api.js";
import { h } from "../dom.js";
import { liveList } from "../live.js";
import { badge, between, empty, field, generationLink, heading, muted, select, table, when } from "../ui.js";

/** @import { Generation, Route } from "../types.js" */

/** @param {Route} route */
export function generations(route) {
  const value = (/** @type {string} */ name) => route.query.get(name) ?? "";
  const filters = [
    field("State", select({ name: "state" }, [["", "Any"], ...tables.path, ...tables.endings], value("state"))),
    ...["Session", "Principal", "Operation"].map((label) => field(label, h("input", { name: label.toLowerCase(), value: value(label.toLowerCase()), placeholder: "Any" }))),
  ];
  return [heading("Generations", "Every answer, newest first, as it happens."), ...liveList("generations", route, filters, list)];
}

/** @param {Generation[]} items @param {boolean} filtered */
function list(items, filtered) {
  if (items.length === 0) return empty(filtered ? "No generation fits these filters." : "No generations yet. Send a request through the gateway, or try draftgate ingest.");
  return table(["Generation", "State", "Result", "Policy", "Session", "Opened", "Took"], items.map((g) => [
    generationLink(g.id), badge(g.state), h("span", { class: "clip" }, summary(g)), g.policy, g.session && h("span", { class: "clip short" }, g.session),
    when(g.created_at), (g.result || g.retracted || tables.endings.includes(g.state)) && between(g.created_at, g.updated_at),
  ]));
}

/** @param {Generation} g */
function summary({ result, retracted, erased, reason }) {
  if (result) return result.text.slice(0, 120) || result.tool_calls.map((call) => call.name).join(", ");
  return muted(erased ? "erased" : retracted ? "retracted" : reason ? `none: ${reason}` : "not yet");
}
