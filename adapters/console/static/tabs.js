// Tabs, worked by arrow keys as well as by pointer.

import { h } from "./dom.js";

/** @param {[label: string, content: Node | false][]} entries one without content is left out */
export function tabs(entries) {
  const shown = entries.filter(([, content]) => content);
  const panels = shown.map(([, content], i) => h("div", { role: "tabpanel", id: `panel-${i}`, "aria-labelledby": `tab-${i}`, hidden: i > 0 }, content));
  const buttons = shown.map(([label], i) => h("button", {
    role: "tab", id: `tab-${i}`, "aria-controls": `panel-${i}`, "aria-selected": String(i === 0), tabindex: i === 0 ? 0 : -1,
    click: () => choose(i),
    keydown(/** @type {KeyboardEvent} */ event) {
      const to = { ArrowRight: i + 1, ArrowLeft: i - 1, Home: 0, End: -1 }[event.key];
      if (to === undefined) return;
      event.preventDefault();
      choose((to + shown.length) % shown.length);
    },
  }, label));

  /** @param {number} chosen */
  function choose(chosen) {
    buttons.forEach((button, i) => {
      button.ariaSelected = String(i === chosen);
      button.tabIndex = i === chosen ? 0 : -1;
      panels[i].hidden = i !== chosen;
    });
    buttons[chosen].focus();
  }

  return { element: h("div", { class: "stack" }, h("div", { role: "tablist" }, buttons), panels), choose };
}
