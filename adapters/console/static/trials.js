// The Test and Eval tabs, which try a policy and leave no record.

import { api } from "./api.js";
import { fill, h } from "./dom.js";
import { alertBox, attempt, badge, card, field, muted, select, table, tone } from "./ui.js";

/** @import { Match, Mistake, Score } from "./types.js" */

const SAMPLE = "Write to mia@example.com about the card 4111 1111 1111 1111.";

/** @param {string[]} rules */
function skipped(rules) {
  return rules.length > 0 && h("p", { class: "notice plain" }, `Not tried, since they call out: ${rules.join(", ")}.`);
}

/** @param {() => object} candidate names the policy, or holds its text */
export function testTab(candidate) {
  const problem = alertBox();
  const outcome = h("div", { class: "stack", role: "status" });
  const sample = h("textarea", { rows: 4, name: "sample" }, SAMPLE);
  const stage = select({}, ["output", "input"]);
  const submit = attempt(problem, async () => {
    fill(outcome);
    const text = sample.value;
    /** @type {{ blocked: boolean, detail?: string, text: string, matches: Match[], skipped: string[] }} */
    const result = await api("POST", "/v1/guardrails/test", { ...candidate(), stage: stage.value, text });
    const { length } = result.matches;
    fill(outcome, skipped(result.skipped),
      h("div", { class: "halves" },
        card("What matched", h("p", { class: "prose" }, highlight(text, result.matches))),
        card("What is released", h("p", { class: "prose" }, result.text), result.blocked && h("p", { class: "notice bad" }, `Blocked: ${result.detail}`))),
      length === 0 ? muted("No guardrail matched.") : h("div", { class: "card flush" },
        table(["Rule", "Action", "Entity", "Bytes"], result.matches.map((m) => [m.rule, badge(m.action), m.entity, `${m.start}–${m.end}`]))));
  });
  return h("div", { class: "stack" },
    h("form", { class: "card", submit }, field("Sample text", sample), problem,
      h("div", { class: "row spread bottom" }, field("Stage", stage), h("button", { class: "primary" }, "Run test"))),
    outcome);
}

/** Marks the matches in a text. Their offsets count bytes, and they may overlap. @param {string} text @param {Match[]} matches */
function highlight(text, matches) {
  const bytes = new TextEncoder().encode(text);
  let at = 0;
  const upTo = (/** @type {number} */ end) => new TextDecoder().decode(bytes.subarray(at, (at = Math.max(at, end))));
  const marked = matches.toSorted((a, b) => a.start - b.start).flatMap((m) => [upTo(m.start), h("mark", { class: tone(m.action), title: m.rule }, upTo(m.end))]);
  return [...marked, upTo(bytes.length)];
}

/** @param {() => object} candidate */
export function evalTab(candidate) {
  const problem = alertBox();
  const outcome = h("div", { class: "stack" });
  const file = h("input", { type: "file", accept: ".jsonl,.ndjson,.json,.txt" });
  const stage = select({}, ["output", "input"]);
  const submit = attempt(problem, async () => {
    fill(outcome);
    /** @type {{ texts: number, entities: Score[], overall: Score, misses: Mistake[], false_hits: Mistake[], skipped: string[] }} */
    const report = await api("POST", "/v1/guardrails/eval", { ...candidate(), stage: stage.value, corpus: await file.files?.[0]?.text() });
    fill(outcome, skipped(report.skipped),
      h("p", { class: "muted", role: "status" }, `Scored on ${report.texts.toLocaleString()} texts. An entity for which the policy has no rule counts as missed.`),
      h("div", { class: "card flush" }, table(["Entity", "Labelled", "Found", "False hits", "Precision", "Recall", "F1"], [report.overall, ...report.entities].map(scoreRow))),
      mistakes("Misses", report.misses), mistakes("False hits", report.false_hits));
  });
  return h("div", { class: "stack" },
    h("form", { class: "card", submit }, field("A labelled corpus in JSONL. Without one, the bundled, model-labelled corpus is used.", file), problem,
      h("div", { class: "row spread bottom" }, field("Stage", stage), h("button", { class: "primary" }, "Run eval"))),
    outcome);
}

/** @param {Score} s */
function scoreRow(s) {
  const rates = [s.precision, s.recall, s.f1].map((rate) => (rate === null ? muted("–") : Number(rate).toFixed(2)));
  return [s.entity ?? h("strong", {}, "All"), s.labelled, s.found, s.false, ...rates];
}

/** @param {string} title @param {Mistake[]} list */
function mistakes(title, list) {
  return list.length > 0 && h("details", { class: "card" }, h("summary", {}, `${title} (${list.length})`),
    table(["Where", "Entity", "Text"], list.map((m) => [`line ${m.line}`, m.entity, h("code", {}, m.text)])));
}
