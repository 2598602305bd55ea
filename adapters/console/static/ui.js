// Small parts that every page uses.

import { fill, h } from "./dom.js";

/** @import { Attributes, Child } from "./dom.js" */
/** @import { By } from "./types.js" */

const TONES = {
  good: ["committed", "executed", "succeeded", "active"],
  live: ["received", "buffered", "assembled", "validated", "ready", "dispatched", "mask"],
  warn: ["incomplete", "awaiting_approval", "unknown", "flag", "retracted"],
  bad: ["failed", "denied", "block"],
  odd: ["expired"],
};

/** The class that gives a word its colour. @param {string} word */
export function tone(word) {
  return Object.entries(TONES).find(([, words]) => words.includes(word))?.[0] ?? "plain";
}

/** @param {string} word */
export function badge(word, label = word.replaceAll("_", " ")) {
  return h("span", { class: `badge ${tone(word)}` }, label);
}

/** @param {...Child} children */
export const muted = (...children) => h("span", { class: "muted" }, ...children);

/** @param {string} text */
export const empty = (text) => h("p", { class: "empty" }, text);

/** @param {string} title @param {Child} about @param {...Child} tools */
export function heading(title, about, ...tools) {
  document.title = `${title} · draftgate`;
  return h("header", { class: "heading" }, h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, about)), ...tools);
}

/** @param {string} title @param {...Child} children */
export const card = (title, ...children) => h("section", { class: "card" }, h("h2", {}, title), ...children);

/** @param {string} label @param {Child} control */
export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

/** @param {Attributes} attributes @param {(string | string[])[]} options each a value, or a value and its label */
export function select(attributes, options, chosen = "") {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  return h("select", attributes, pairs.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

/**
 * On a phone each row becomes a block, in which the cells carry their column's name.
 * @param {string[]} columns @param {Child[][]} rows
 */
export function table(columns, rows) {
  return h("table", {},
    h("thead", {}, h("tr", {}, columns.map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell, i) => h("td", { "data-label": columns[i] }, cell))))));
}

/** Lists the pairs that have a value. @param {[string, Child][]} pairs */
export function facts(pairs) {
  return h("dl", { class: "facts" }, pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

/** Spells out invisible characters, which could otherwise hide or reorder what is approved. @param {string} text */
export function visible(text) {
  return text.replace(/\p{Cf}/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);
}

/** @param {unknown} value */
export const json = (value) => h("pre", {}, visible(JSON.stringify(value ?? null, null, 2)));

/** A time, with its date unless that is today's. @param {string | undefined} at */
export function when(at) {
  if (!at) return "";
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  return h("time", { datetime: at, title: at }, date.toLocaleString([], today ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" }));
}

/** @param {number} ms */
export function duration(ms) {
  const [value, unit] = ms < 1e3 ? [ms, "ms"] : ms < 9e4 ? [ms / 1e3, "s"] : ms < 54e5 ? [ms / 6e4, "min"] : [ms / 36e5, "h"];
  return `${value.toLocaleString([], { maximumFractionDigits: value < 10 ? 1 : 0 })}\u00a0${unit}`;
}

/** @param {string} from @param {string} to */
export const between = (from, to) => duration(Date.parse(to) - Date.parse(from));

/** @param {By} by */
export function who({ key, actor, note }) {
  return key ? `by ${actor ? `${actor} (key ${key})` : `key ${key}`}${note ? `: ${note}` : ""}` : "";
}

/** @param {string | undefined} id */
export function generationLink(id) {
  if (!id) return "";
  // The end of an id differs most: one made by the server begins with the time.
  return h("a", { class: "id", href: `/console#/generations/${encodeURIComponent(id)}`, title: id }, id.length > 24 ? `…${id.slice(-12)}` : id);
}

/** A place for an error, which screen readers announce. It is hidden while it is empty. */
export const alertBox = () => h("p", { class: "alert", role: "alert" });

/** @param {Element} box @param {unknown} [error] none clears the box */
export function report(box, error) {
  const text = error instanceof Error ? error.message.replace(/^(the|this|there|that|an?) /, (word) => word[0].toUpperCase() + word.slice(1)) : "";
  if (box.textContent !== text) fill(box, text);
}

/**
 * Makes a listener that runs a task, one at a time, and reports its failure.
 * @param {Element} box @param {(event: any) => unknown} task
 */
export function attempt(box, task) {
  let busy = false;
  return async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (busy) return;
    const control = /** @type {Element} */ (event.currentTarget);
    control.ariaBusy = String((busy = true));
    report(box);
    try {
      await task(event);
    } catch (error) {
      report(box, error);
    }
    control.ariaBusy = String((busy = false));
  };
}

/** @param {string} label @param {(event: Event) => unknown} click */
export const button = (label, click, kind = "") => h("button", { type: "button", class: kind, click }, label);

/**
 * Asks before something that cannot be taken back.
 * @param {string} question @param {string} verb @param {...Child} children @returns {Promise<boolean>}
 */
export function confirmed(question, verb, ...children) {
  return new Promise((resolve) => {
    /** @type {HTMLDialogElement} */
    const dialog = h("dialog", { "aria-label": question }, h("h2", {}, question), ...children,
      h("div", { class: "row end" }, button("Go back", () => dialog.close()), button(verb, () => dialog.close("yes"), "primary")));
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
    document.body.append(dialog);
    dialog.showModal();
  });
}
