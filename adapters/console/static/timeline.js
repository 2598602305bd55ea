// Lists the steps of a generation or an action.

import { h } from "./dom.js";
import { between, muted, tone, when, who } from "./ui.js";

/** @param {import("./types.js").Step[]} steps */
export function timeline(steps) {
  return h("ol", { class: "timeline" }, steps.map((step, i) => h("li", { class: tone(step.state) },
    h("div", { class: "row spread" },
      h("strong", {}, step.state.replaceAll("_", " "), step.reason && ` (${step.reason})`),
      muted(i === 0 ? when(step.at) : `+${between(steps[0].at, step.at)}`)),
    (step.detail || step.key) && h("p", { class: "muted" }, step.detail, " ", who(step)),
    step.checks?.map((check) => h("p", { class: "muted" }, `${check.rule}: ${check.outcome}, ${check.ms} ms`)))));
}
