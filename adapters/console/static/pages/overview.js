import { api, tables } from "../api.js";
import { chart, legend, share } from "../charts.js";
import { fill, h } from "../dom.js";
import { live } from "../live.js";
import { duration, empty, heading, muted, select, tone } from "../ui.js";

/** @import { Overview, Route, Tally } from "../types.js" */

const WINDOWS = [["5m", "Last 5 minutes"], ["1h", "Last hour"], ["24h", "Last 24 hours"], ["168h", "Last 7 days"]];

/** @param {Route} route */
export function overview({ query, signal }) {
  const body = h("div", { class: "stack" });
  const span = select({ "aria-label": "Period" }, WINDOWS, query.get("window") ?? "1h");
  const { problem, refresh } = live(signal, () => api("GET", `/v1/overview?window=${span.value}`), (/** @type {Overview} */ o) => fill(body,
    o.partial && h("p", { class: "notice plain" }, `These are the latest ${o.generations.toLocaleString()} generations of the period. /metrics counts them all.`),
    o.generations === 0 ? h("div", { class: "card" }, empty("No generation was opened in this period.")) : [speed(o), correctness(o)]));
  span.addEventListener("change", () => {
    history.replaceState(null, "", `#/overview?window=${span.value}`);
    refresh();
  });
  return [heading("Overview", "A fast draft is not a right answer, so the two are measured apart.", span), problem, body];
}

/** @param {string} value @param {string} label */
const figure = (value, label) => h("p", { class: "figure" }, h("strong", {}, value), muted(label));

/** @param {Overview} o @param {"first_fragment" | "commit"} measure @param {string} title @param {string} colour */
function latency(o, measure, title, colour) {
  const { count, p50_ms, p95_ms } = o[measure];
  const columns = o.slices.map(({ since, [measure]: s }) => ({
    at: since, note: s.count > 0 ? `median ${duration(s.p50_ms)}, 95th percentile ${duration(s.p95_ms)}` : "none",
    parts: [{ tone: colour, value: s.p50_ms }, { tone: `${colour} faint`, value: s.p95_ms - s.p50_ms }],
  }));
  return h("div", { class: "plot" }, h("h3", {}, title),
    h("div", { class: "row wide" }, figure(count ? duration(p50_ms) : "–", "median"), figure(count ? duration(p95_ms) : "–", "95th percentile")),
    chart(title, columns, o.until, duration), legend([[colour, "median"], [`${colour} faint`, "95th percentile"]]));
}

/** @param {Overview} o */
function speed(o) {
  return h("section", { class: "card" }, h("h2", {}, "Perceived speed ", muted("How soon there is something to see")),
    latency(o, "first_fragment", "Time to first fragment", "live"));
}

/** @param {Tally} tally @param {string} state */
const count = (tally, state) => tally.outcomes.reduce((sum, outcome) => sum + (outcome.state === state ? outcome.count : 0), 0);

/** @param {Overview} o */
function correctness(o) {
  const states = ["committed", ...tables.endings];
  const decided = o.outcomes.reduce((sum, outcome) => sum + outcome.count, 0);
  const columns = o.slices.map((slice) => ({
    at: slice.since, note: states.map((state) => `${count(slice, state)} ${state}`).join(", "),
    parts: states.map((state) => ({ tone: tone(state), value: count(slice, state) })),
  }));
  const committed = count(o, "committed");
  // Rounded down, so that 100% means all.
  const percent = (/** @type {number} */ n) => `${Math.floor((1000 * n) / decided) / 10}%`;
  return h("section", { class: "card" }, h("h2", {}, "Correctness ", muted("What became a result, and how soon")),
    h("div", { class: "halves" },
      h("div", { class: "plot" }, h("h3", {}, "Outcomes"),
        h("div", { class: "row wide" }, figure(decided ? percent(committed) : "–", "committed"), figure(String(decided - committed), "ended without a result"), figure(String(o.generations - decided), "open")),
        chart("Outcomes", columns, o.until, String), legend(states.map((state) => [tone(state), state]))),
      latency(o, "commit", "Time to commit", "good")),
    h("div", { class: "outcomes" }, o.outcomes.map(({ state, reason, count: n }) => [
      h("a", { href: `#/generations?state=${state}` }, state, reason && muted(` ${reason}`)),
      share(n / decided, tone(state)), h("span", {}, n.toLocaleString()), muted(percent(n)),
    ])));
}
