import { api, may, url } from "../api.js";
import { h } from "../dom.js";
import { heading, muted, table, when } from "../ui.js";

/** @import { Policy } from "../types.js" */

export async function policies() {
  /** @type {{ policies: Policy[] }} */
  const { policies: all } = await api("GET", "/v1/policies");
  const name = h("input", { "aria-label": "Name of a new policy", placeholder: "Name", required: true, pattern: "[A-Za-z0-9_\\-]{1,128}", title: "Letters, digits, _ and -" });
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    location.hash = url`#/policies/${name.value}` + (all.some((p) => p.name === name.value) ? "" : "?new");
  }
  return [
    heading("Policies", "What is masked, blocked, validated and approved.",
      may("PUT /v1/policies/{name}") && h("form", { class: "row", submit }, name, h("button", { class: "primary" }, "New policy"))),
    h("div", { class: "card flush" }, table(["Policy", "Version", "Source", "In force since"], all.map((p) => [
      h("a", { href: url`#/policies/${p.name}` }, p.name), h("code", {}, p.version),
      p.source === "config" ? ["config file ", muted("(read-only)")] : "editable here", when(p.updated_at),
    ]))),
  ];
}
