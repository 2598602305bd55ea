// Keeps the key. It lasts as long as the tab, and a new tab gets it from one that is open.

import { request } from "./request.js";

/** @typedef {{ token: string, actor?: string }} Session */

const ITEM = "draftgate.console";
const tabs = new BroadcastChannel(ITEM);

tabs.addEventListener("message", ({ data }) => {
  const mine = current();
  if (data === "ask" && mine) tabs.postMessage(mine);
  if (data === "sign-out" && mine) forget();
});

/** @returns {Session | null} */
export function current() {
  return JSON.parse(sessionStorage.getItem(ITEM) ?? "null");
}

/** @param {Session} session */
export function keep(session) {
  sessionStorage.setItem(ITEM, JSON.stringify(session));
}

function forget() {
  sessionStorage.removeItem(ITEM);
  location.reload();
}

export function signOut() {
  tabs.postMessage("sign-out");
  forget();
}

/** Signs in with the code in the address, or else as another tab has. It fails only if a code was refused and there is no other way. */
export async function restore() {
  const code = /^#code=(\w+)/.exec(location.hash)?.[1];
  let refusal;
  if (code) {
    history.replaceState(null, "", location.pathname);
    await request("POST", "/console/sign-in", { code }).then(keep, (error) => (refusal = error));
  }
  if (!current()) await askOtherTabs();
  if (!current() && refusal) throw refusal;
}

/** @returns {Promise<void>} */
function askOtherTabs() {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(200);
    signal.addEventListener("abort", () => resolve());
    tabs.addEventListener("message", ({ data }) => data.token && resolve(keep(data)), { signal });
    tabs.postMessage("ask");
  });
}
