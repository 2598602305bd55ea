// Signs in, draws the frame, and opens the page that the address names.

import { identify, may, me } from "./api.js";
import { fill, h } from "./dom.js";
import { live } from "./live.js";
import { generation } from "./pages/generation.js";
import { generations } from "./pages/generations.js";
import { inbox, waiting } from "./pages/inbox.js";
import { keys } from "./pages/keys.js";
import { matches } from "./pages/matches.js";
import { overview } from "./pages/overview.js";
import { policies } from "./pages/policies.js";
import { policy } from "./pages/policy.js";
import { signIn } from "./pages/signin.js";
import { current, restore, signOut } from "./session.js";
import { alertBox, button, heading, muted, report } from "./ui.js";

/** @typedef {(route: import("./types.js").Route) => import("./dom.js").Child | Promise<import("./dom.js").Child>} Page */

/** A section is shown if the key may use the route that it needs. @type {{ path: string, title: string, needs: string, list: Page, one?: Page }[]} */
const SECTIONS = [
  { path: "overview", title: "Overview", needs: "GET /v1/overview", list: overview },
  { path: "generations", title: "Generations", needs: "GET /v1/generations", list: generations, one: generation },
  { path: "inbox", title: "Inbox", needs: "GET /v1/actions", list: inbox },
  { path: "matches", title: "Matches", needs: "GET /v1/matches", list: matches },
  { path: "policies", title: "Policies", needs: "GET /v1/policies", list: policies, one: policy },
  { path: "keys", title: "Keys", needs: "GET /v1/keys", list: keys },
];

const brand = () => h("a", { class: "brand", href: "#/" }, h("img", { src: "/console/icon.svg", alt: "" }), "draftgate");

function start() {
  const sections = SECTIONS.filter((section) => may(section.needs));
  const count = h("span", { class: "count" });
  const links = sections.map(({ path, title }) => h("a", { href: `#/${path}` }, title, path === "inbox" && count));
  const main = h("main", { tabindex: -1 });
  fill(document.body, h("div", { class: "frame" },
    button("Skip to the content", () => main.focus(), "skip"),
    h("header", { class: "side" }, brand(), h("nav", { "aria-label": "Sections" }, links),
      h("div", { class: "me" }, h("p", {}, h("strong", {}, me.name), muted(`workspace ${me.workspace}`)), button("Sign out", signOut))),
    main));
  if (may("GET /v1/actions")) live(new AbortController().signal, waiting, ({ actions, more }) => fill(count, actions.length > 0 && `${actions.length}${more ? "+" : ""}`));

  let leaving = new AbortController();
  async function open() {
    if (location.hash.startsWith("#code=")) return location.reload();
    leaving.abort();
    const { signal } = (leaving = new AbortController());
    const [, path, id = "", search] = /^#\/([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/.exec(location.hash) ?? [];
    const section = path ? sections.find((s) => s.path === path) : sections[0];
    links.forEach((link, i) => (link.ariaCurrent = sections[i] === section ? "page" : null));
    const page = (id ? section?.one : section?.list) ?? missing;
    let content;
    try {
      content = await page({ id: decodeURIComponent(id), query: new URLSearchParams(search), signal });
    } catch (error) {
      const problem = alertBox();
      report(problem, error);
      content = [heading("This page cannot be shown", ""), problem];
    }
    if (signal.aborted) return;
    fill(main, content);
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  addEventListener("hashchange", open);
  open();
}

function missing() {
  return heading("Nothing here", `There is no such page for the key ${me.name}, whose roles are: ${me.roles.join(", ")}.`);
}

/** @param {unknown} [error] */
function askForKey(error) {
  const link = new AbortController();
  addEventListener("hashchange", () => location.hash.startsWith("#code=") && location.reload(), { signal: link.signal });
  fill(document.body, h("main", { class: "entry" }, brand(), signIn(error, () => (link.abort(), start()))));
}

try {
  await restore();
  const session = current();
  if (session) await identify(session.token).then(start);
  else askForKey();
} catch (error) {
  askForKey(error);
}
