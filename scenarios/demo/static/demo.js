// The chat page: a button for each scene, and the answer as it is written.

import { fill, h } from "/console/dom.js";
import { draftPanel } from "/console/draft.js";
import { request } from "/console/request.js";
import { restore } from "/console/session.js";
import { alertBox, attempt, empty, muted } from "/console/ui.js";
import { showBooks } from "./books.js";
import { payment } from "./payment.js";

/**
 * @typedef {{ id: string, title: string, about: string, lesson: string, prompt: string, text: string, arguments?: string, cut?: boolean }} Scene
 * @typedef {{ scene: string, generation: string, token: string, reloadedAt?: number }} Turn
 */

const TURN = "draftgate.demo";
const RELOAD_AFTER_BYTES = 90;

// The chat needs no key. Signing in is for the links into the console, which asks for itself if this fails.
restore().catch(() => {});

/** @type {Scene[]} */
const scenes = await request("GET", "/demo/scenes");
const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const [chat, books, problem] = [part("chat"), part("books"), alertBox()];
let leaving = new AbortController();

const buttons = scenes.map((scene, i) => h("button", { id: scene.id, click: attempt(problem, () => ask(scene)) },
  h("span", { class: "number" }, i + 1), h("strong", {}, scene.title), muted(scene.about)));
fill(part("scenes"), buttons, problem);

/** @param {Scene} scene */
async function ask(scene) {
  const turn = { scene: scene.id, ...(await request("POST", `/demo/scenes/${scene.id}`)) };
  sessionStorage.setItem(TURN, JSON.stringify(turn));
  show(turn);
}

/** @param {Turn | null} turn */
function show(turn) {
  const scene = scenes.find(({ id }) => id === turn?.scene);
  buttons.forEach((button) => (button.ariaCurrent = String(button.id === scene?.id)));
  leaving.abort();
  showBooks(books);
  if (!turn || !scene) return fill(chat, empty("Choose one of the five things to try. Each takes a few seconds."));

  const { signal } = (leaving = new AbortController());
  const lesson = h("p", { class: "notice live", id: "lesson", hidden: true }, scene.lesson);
  const action = payment();
  const { panel } = draftPanel({
    ...turn, signal,
    onChange(draft) {
      if (draft.error) { // a turn from an earlier run of the server
        sessionStorage.removeItem(TURN);
        return show(null);
      }
      if (scene.id === "reload" && !turn.reloadedAt && draft.outcome === "open" && draft.cursor >= RELOAD_AFTER_BYTES) {
        turn.reloadedAt = draft.cursor;
        sessionStorage.setItem(TURN, JSON.stringify(turn));
        location.reload();
      }
      for (const { id } of draft.actions) action.refresh(id).then(() => showBooks(books));
      const asScripted = draft.state !== "cancelled" && draft.actions.every(({ state }) => state === "succeeded");
      lesson.hidden = draft.connection !== "closed" || !asScripted;
    },
  });
  fill(chat,
    h("p", { class: "question" }, scene.prompt),
    turn.reloadedAt && h("p", { class: "notice plain" }, `This page was reloaded after ${turn.reloadedAt} bytes of the answer.`),
    panel, action.element, lesson,
    h("details", {}, h("summary", {}, "What the scripted model sends"),
      h("pre", {}, scene.text, scene.arguments && `\n\ntransfer(${scene.arguments})`, scene.cut && "\n\n(the connection closes here)")),
    h("a", { href: `/console#/generations/${turn.generation}` }, "See this generation in the console"));
  chat.scrollIntoView({ block: "nearest" });
}

show(JSON.parse(sessionStorage.getItem(TURN) ?? "null"));
