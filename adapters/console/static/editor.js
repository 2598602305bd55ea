// A plain text editor with line numbers, one of which can be marked.

import { fill, h } from "./dom.js";

/** @param {string} text @param {boolean} writable @param {() => void} changed */
export function editor(text, writable, changed) {
  const gutter = h("pre", { class: "gutter", "aria-hidden": "true" });
  const area = h("textarea", { "aria-label": "The policy, in YAML", wrap: "off", spellcheck: "false", autocapitalize: "off", readonly: !writable, input: edited });
  area.value = text;

  /** Numbers the lines. Given one, it marks it and puts the caret there. @param {number} [marked] */
  function mark(marked = 0) {
    const lines = area.value.split("\n");
    const numbers = lines.map((_, i) => `${i + 1}\n`);
    area.rows = Math.max(lines.length + 1, 12);
    area.ariaInvalid = String(marked > 0);
    fill(gutter, marked > 0 ? [numbers.slice(0, marked - 1).join(""), h("mark", {}, numbers[marked - 1]), numbers.slice(marked).join("")] : numbers.join(""));
    if (marked === 0) return;
    const start = lines.slice(0, marked - 1).reduce((sum, line) => sum + line.length + 1, 0);
    area.focus();
    area.setSelectionRange(start, start);
  }

  function edited() {
    mark();
    changed();
  }

  mark();
  return {
    element: h("div", { class: "editor" }, gutter, area),
    text: () => area.value,
    mark,
    /** @param {string} value */
    set(value) {
      area.value = value;
      edited();
    },
  };
}
