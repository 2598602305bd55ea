// Shows what the mock bank has booked.

import { fill, h } from "/console/dom.js";
import { request } from "/console/request.js";
import { muted, when } from "/console/ui.js";

let asked = 0;

/** @param {HTMLElement} element */
export async function showBooks(element) {
  const turn = ++asked;
  /** @type {{ transfers: { at: string, body: { arguments: { to: string, invoice: string, euros: number } } }[] }} */
  const { transfers } = await request("GET", "/demo/books");
  if (turn !== asked) return;
  const total = transfers.reduce((sum, { body }) => sum + body.arguments.euros, 0);
  fill(element,
    h("div", { class: "row spread" }, h("h2", {}, "The bank's books"), h("span", { class: "badge warn" }, "mock")),
    h("p", { role: "status" }, h("strong", { class: "total" }, `${total} EUR`), muted(`paid in ${transfers.length} ${transfers.length === 1 ? "transfer" : "transfers"}`)),
    transfers.toReversed().map(({ at, body: { arguments: paid } }) => h("div", { class: "booking" },
      h("strong", {}, paid.to), h("span", {}, `${paid.euros} EUR`), muted(paid.invoice), muted(when(at)))),
    muted("This bank books every call that it gets, repeats too, and loses every reply on purpose."));
}
