// Bar charts, made of elements so that their labels stay legible at any width.

import { h } from "./dom.js";
import { when } from "./ui.js";

/** @param {string} tone @param {"width" | "height"} side @param {number} fraction */
function bar(tone, side, fraction) {
  const element = h("div", { class: `bar ${tone}` });
  element.style[side] = `${100 * fraction}%`;
  return element;
}

/** The least round number that is at least n, and has a whole half. @param {number} n */
function ceiling(n) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(n, 2)));
  return unit * ([2, 4, 6, 8].find((step) => step * unit >= n) ?? 10);
}

/**
 * Stacked columns over time.
 * @param {string} title @param {{ at: string, note: string, parts: { tone: string, value: number }[] }[]} columns
 * @param {string} until @param {(value: number) => string} format
 */
export function chart(title, columns, until, format) {
  const top = ceiling(Math.max(...columns.map(({ parts }) => parts.reduce((sum, part) => sum + part.value, 0))));
  return h("div", { class: "chart", role: "img", "aria-label": `${title}, over time` },
    h("div", { class: "scale" }, [top, top / 2, 0].map((value) => h("span", {}, format(value)))),
    h("div", { class: "bars" }, columns.map(({ at, note, parts }) =>
      h("div", { title: `${new Date(at).toLocaleString()}: ${note}` }, parts.map((part) => part.value > 0 && bar(part.tone, "height", part.value / top))))),
    h("div", { class: "times" }, when(columns[0].at), when(until)));
}

/** @param {string[][]} entries each a tone and a label */
export function legend(entries) {
  return h("p", { class: "row legend" }, entries.map(([tone, label]) => h("span", {}, h("span", { class: `bar ${tone}` }), label)));
}

/** @param {number} fraction @param {string} tone */
export const share = (fraction, tone) => h("div", { class: "share" }, bar(tone, "width", fraction));
