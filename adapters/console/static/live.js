// Keeps a page up to date.

import { api } from "./api.js";
import { fill, h } from "./dom.js";
import { alertBox, report } from "./ui.js";

/** @import { Child } from "./dom.js" */
/** @import { Route } from "./types.js" */

/**
 * Loads now and then every two seconds while the tab is shown, and shows what has changed.
 * @template T
 * @param {AbortSignal} signal @param {() => Promise<T>} load @param {(data: T) => void} show
 */
export function live(signal, load, show) {
  const problem = alertBox();
  let shown = "";
  let asked = 0;
  let waiting = 0;
  async function refresh() {
    const turn = ++asked;
    waiting++;
    try {
      const data = await load();
      if (turn !== asked || signal.aborted) return;
      report(problem);
      const now = JSON.stringify(data);
      if (now !== shown) show(data);
      shown = now;
    } catch (error) {
      report(problem, error);
    } finally {
      waiting--;
    }
  }
  const timer = setInterval(() => signal.aborted ? clearInterval(timer) : document.hidden || waiting || refresh(), 2000);
  refresh();
  return { problem, refresh };
}

/**
 * A live list with filters and pages, both kept in the address so that it can be shared.
 * @param {string} name the list's path in the API and in the console, and its member in the answer
 * @param {Route} route @param {Child[]} filters @param {(items: any[], filtered: boolean) => Child} show
 */
export function liveList(name, { query, signal }, filters, show) {
  const list = h("div", { class: "card flush" });
  const pages = h("nav", { class: "row end", "aria-label": "Pages" });
  const form = h("form", { class: "filters", role: "search", input: filter, submit: filter }, ...filters);
  const { problem, refresh } = live(signal, () => api("GET", `/v1/${name}?${query}&limit=50`), (page) => {
    fill(list, show(page[name], query.size > 0));
    fill(pages, query.has("after") && pageLink("Newest"), page.next && pageLink("Older", page.next));
  });

  /** @param {string} label @param {string} [after] */
  function pageLink(label, after) {
    const to = new URLSearchParams(query);
    if (after) to.set("after", after);
    else to.delete("after");
    return h("a", { class: "button", href: `#/${name}?${to}` }, label);
  }

  /** @param {Event} event */
  function filter(event) {
    event.preventDefault();
    query = new URLSearchParams([...new FormData(form)].map(([key, value]) => [key, String(value).trim()]).filter(([, value]) => value));
    history.replaceState(null, "", `#/${name}?${query}`);
    refresh();
  }

  return [form, problem, list, pages];
}
