// Shows the action of a committed payment, and approves it twice.

import { fill, h } from "/console/dom.js";
import { request } from "/console/request.js";
import { timeline } from "/console/timeline.js";
import { alertBox, attempt, badge, button, report } from "/console/ui.js";

export function payment() {
  const element = h("article", { class: "card", id: "payment", hidden: true, tabindex: -1 });
  const problem = alertBox();
  let steps = 0;

  /** @param {import("../../../adapters/console/static/types.js").Action} action */
  function show(action) {
    if (action.history.length <= steps) return;
    steps = action.history.length;
    const approve = () => request("POST", `/demo/actions/${action.id}/approve/${action.digest}`);
    const twice = attempt(problem, () => (element.focus(), Promise.all([approve(), approve()])));
    element.hidden = false;
    fill(element,
      h("div", { class: "row spread" }, h("h2", {}, action.description), badge(action.state)),
      timeline(action.history), problem,
      action.state === "awaiting_approval" && h("div", { class: "row end" }, h("a", { href: "/console#/inbox" }, "It is in the console's inbox too"), button("Approve twice", twice, "primary")));
  }

  return { element, refresh: (/** @type {string} */ id) => request("GET", `/demo/actions/${id}`).then(show, (error) => report(problem, error)) };
}
