import { identify } from "../api.js";
import { h } from "../dom.js";
import { keep } from "../session.js";
import { alertBox, attempt, field, heading, report } from "../ui.js";

/** @param {unknown} error why an earlier try failed @param {() => void} done */
export function signIn(error, done) {
  const problem = alertBox();
  report(problem, error);
  const key = h("input", { name: "key", type: "password", required: true, autocomplete: "off", autofocus: true, pattern: "\\s*[!-~]+\\s*" });
  const actor = h("input", { name: "actor", autocomplete: "name", maxlength: 200 });
  const submit = attempt(problem, async () => {
    const token = key.value.trim();
    await identify(token);
    keep({ token, actor: actor.value.trim() });
    done();
  });
  return h("form", { class: "card", submit },
    heading("Sign in", ["Open the link that ", h("code", {}, "draftgate serve"), " printed, or use any key. The admin key is in ", h("code", {}, "admin.token"), " in the data folder."]),
    field("Key", key), field("Your name, recorded with your decisions (optional)", actor),
    problem, h("button", { class: "primary" }, "Sign in"));
}
