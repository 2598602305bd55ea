// Lists the versions of a result, and lets a person edit or retract it.

import { api, may, url } from "./api.js";
import { h } from "./dom.js";
import { alertBox, attempt, badge, button, card, confirmed, field, muted, table, when, who } from "./ui.js";

/** @import { Generation, Version } from "./types.js" */

/** @param {Generation} view @param {Version[]} versions @param {() => unknown} changed */
export function versionsCard({ id, result }, versions, changed) {
  if (versions.length === 0) return card("Versions", muted("Nothing has been committed."));
  const problem = alertBox();
  // These outlast their dialogs, so that a refused edit is not lost.
  const text = h("textarea", { rows: 10 }, result?.text);
  const reason = h("input", { maxlength: 1000 });

  const edit = attempt(problem, async () => {
    if (!(await confirmed("Edit the result", "Commit", field("It is guarded and validated like the model's own text.", text)))) return;
    await api("POST", url`/v1/generations/${id}/versions`, { base: result?.version, text: text.value });
    changed();
  });
  const retract = attempt(problem, async () => {
    if (!(await confirmed(`Retract version ${result?.version}?`, "Retract", field("Reason, which consumers are told", reason)))) return;
    await api("POST", url`/v1/generations/${id}/retract`, { version: result?.version, reason: reason.value });
    changed();
  });

  return card("Versions",
    table(["Version", "What", "Source", "When"], versions.map((v) => [`v${v.version}`, badge(v.type), [v.source ?? v.reason, " ", muted(who(v))], when(v.at)])),
    problem,
    result && h("div", { class: "row end" },
      may("POST /v1/generations/{id}/retract") && button("Retract", retract),
      may("POST /v1/generations/{id}/versions") && button("Edit", edit)));
}
