import { actionList } from "../action.js";
import { api, url } from "../api.js";
import { h } from "../dom.js";
import { live } from "../live.js";
import { empty, heading } from "../ui.js";

/** @import { Action, Route } from "../types.js" */

/** The actions that need a person, unknown outcomes first. @returns {Promise<{ actions: Action[], more: boolean }>} */
export async function waiting() {
  const pages = await Promise.all(["unknown", "awaiting_approval"].map((state) => api("GET", `/v1/actions?state=${state}&limit=50`)));
  return { actions: pages.flatMap((page) => page.actions.reverse()), more: pages.some((page) => page.next) };
}

/** @param {Route} route */
export function inbox({ signal }) {
  const list = actionList();
  const none = h("div", { class: "card", hidden: true }, empty("Nothing needs you. Approvals and unknown outcomes will appear here."));
  const rest = h("p", { class: "muted", hidden: true }, "Older ones are waiting too, and appear as these are decided.");
  async function load() {
    const { actions, more } = await waiting();
    const gone = list.unsettled().filter((id) => !actions.some((action) => action.id === id));
    return { actions: actions.concat(await Promise.all(gone.map((id) => api("GET", url`/v1/actions/${id}`)))), more };
  }
  const { problem } = live(signal, load, ({ actions, more }) => {
    list.show(actions);
    none.hidden = list.element.hasChildNodes();
    rest.hidden = !more;
  });
  return [heading("Inbox", "Actions that wait for approval, and those whose outcome is unknown."), problem, none, list.element, rest];
}
