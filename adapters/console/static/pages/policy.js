import { api, may, url } from "../api.js";
import { fill, h } from "../dom.js";
import { editor } from "../editor.js";
import { Refusal } from "../request.js";
import { tabs } from "../tabs.js";
import { evalTab, testTab } from "../trials.js";
import { alertBox, attempt, button, empty, heading, muted, table, when, who } from "../ui.js";

/** @import { Policy, Route } from "../types.js" */

const STARTER = "mask_secrets: true\nguardrails:\n  - preset: pii_shield\n";

/** Edits that are not saved, by policy. They outlast a visit to another page. @type {Map<string, { yaml: string, base: string }>} */
const unsaved = new Map();
addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

/** @param {Route} route */
export async function policy({ id, query }) {
  const path = url`/v1/policies/${id}`;
  /** @type {Policy} */
  let saved = query.has("new") ? { name: id, version: "", source: "api", yaml: STARTER } : await api("GET", path);
  let base = unsaved.get(id)?.base ?? saved.version;
  const writable = saved.source !== "config" && may("PUT /v1/policies/{name}");
  const problem = alertBox();
  const status = h("span", { class: "muted", role: "status" });
  const history = h("div", { class: "card flush" });
  const source = editor(unsaved.get(id)?.yaml ?? saved.yaml ?? "", writable, showStatus);

  const edited = () => source.text() !== (saved.yaml ?? "").replace(/\r\n?/g, "\n");
  function showStatus() {
    if (edited()) unsaved.set(id, { yaml: source.text(), base });
    else unsaved.delete(id);
    fill(status, edited() || !saved.version ? "Not saved" : ["Version ", h("code", {}, saved.version)]);
  }

  function showVersions() {
    const versions = (saved.versions ?? []).toSorted((a, b) => Date.parse(b.at) - Date.parse(a.at));
    fill(history, versions.length === 0 ? empty("No version has been saved here.") : table(["Version", "Saved", "Who", ""], versions.map((v) => [
      [h("code", {}, v.version), " ", v.version === saved.version && muted("current")], when(v.at), who(v),
      writable && button("Open in the editor", () => (source.set(v.yaml), pages.choose(0))),
    ])));
  }

  const save = attempt(problem, async () => {
    source.mark();
    try {
      await api("PUT", path, { yaml: source.text(), base: base || undefined });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      source.mark(error.line);
      throw new Error(`Not saved. ${error.line && !error.message.includes(`line ${error.line}`) ? `Line ${error.line}: ` : ""}${error.message}`, { cause: error });
    }
    saved = await api("GET", path);
    base = saved.version;
    window.history.replaceState(null, "", url`#/policies/${id}`);
    showStatus();
    showVersions();
  });
  const discard = attempt(problem, async () => {
    if (saved.version) saved = await api("GET", path);
    base = saved.version;
    source.set(saved.yaml ?? "");
    showVersions();
  });

  const candidate = () => (edited() || !saved.version ? { policy_source: source.text() } : { policy: id });
  const tries = may("POST /v1/guardrails/test");
  const pages = tabs([
    ["Editor", h("form", { class: "card", submit: save },
      saved.source === "config" && h("p", { class: "notice plain" }, "This policy comes from the config file, and can be changed only there."),
      source.element, problem,
      h("div", { class: "row spread" }, status, writable && h("div", { class: "row" }, button("Discard changes", discard), h("button", { class: "primary" }, "Save version"))))],
    ["Test", tries && testTab(candidate)],
    ["Eval", tries && evalTab(candidate)],
    ["Versions", history],
  ]);
  showStatus();
  showVersions();
  return [heading(id, "Test and Eval use the text in the editor, saved or not."), pages.element];
}
