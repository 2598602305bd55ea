import { api, me, tables, url } from "../api.js";
import { fill, h } from "../dom.js";
import { alertBox, attempt, badge, button, confirmed, field, heading, muted, select, table } from "../ui.js";

/** @import { Key, Policy } from "../types.js" */

export async function keys() {
  /** @type {{ policies: Policy[] }} */
  const { policies } = await api("GET", "/v1/policies");
  const choices = [["", "Any"], ...policies.map((p) => p.name)];
  const problem = alertBox();
  const list = h("div", { class: "card flush" });

  async function refresh() {
    /** @type {{ keys: Key[] }} */
    const { keys: all } = await api("GET", "/v1/keys");
    fill(list, table(["Key", "Roles", "Workspace", "Policy", "Quota", "Status", ""], all.map(row)));
  }

  /** @param {Key} key */
  function row(key) {
    const path = url`/v1/keys/${key.name}?workspace=${key.workspace}`;
    const changeable = key.source === "api" && !key.revoked_at;
    // Arrow keys change a closed select at once, so the choice waits for a button.
    const attach = attempt(problem, async () => {
      const offered = key.policy && !choices.includes(key.policy) ? [...choices, key.policy] : choices;
      const choice = select({}, offered, key.policy);
      if (!(await confirmed(`The policy of ${key.name}`, "Attach", field("Its generations run under", choice)))) return;
      await api("PATCH", path, { policy: choice.value });
      await refresh();
    });
    const revoke = attempt(problem, async () => {
      if (!(await confirmed(`Revoke ${key.name}?`, "Revoke", h("p", {}, "Its connections end at once, and it cannot be brought back.")))) return;
      await api("DELETE", path);
      await refresh();
    });
    return [
      h("strong", {}, key.name), key.roles.join(", "), key.workspace, key.policy || muted("any"),
      key.quota?.tokens ? `${key.quota.tokens.toLocaleString()} tokens in ${key.quota.per}` : muted("none"),
      [badge(key.revoked_at ? "revoked" : "active"), " ", key.source !== "api" && muted(key.source)],
      changeable && h("div", { class: "row end" }, button("Set policy", attach), button("Revoke", revoke)),
    ];
  }

  await refresh();
  return [heading("Keys", "Who may call, in which roles, and under which policy."), problem, list, newKey(choices, refresh)];
}

/** @param {(string | string[])[]} policies @param {() => Promise<void>} made */
function newKey(policies, made) {
  const problem = alertBox();
  const shown = h("div", { role: "status" });
  const submit = attempt(problem, async () => {
    const data = new FormData(form);
    const text = (/** @type {string} */ name) => String(data.get(name)).trim() || undefined;
    const quota = text("tokens") && { tokens: Number(text("tokens")), per: text("per") };
    const { token } = await api("POST", "/v1/keys", { name: text("name"), roles: data.getAll("roles"), policy: text("policy"), workspace: text("workspace"), quota });
    fill(shown, h("div", { class: "notice good" }, h("p", {}, `Copy the token of ${text("name")} now. It is stored hashed, and never shown again.`), h("code", { class: "token" }, token)));
    form.reset();
    await made();
  });
  const form = h("form", { class: "card", submit }, h("h2", {}, "New key"),
    h("div", { class: "filters" },
      field("Name", h("input", { name: "name", required: true, autocomplete: "off" })),
      field("Workspace", h("input", { name: "workspace", value: me.workspace })),
      field("Policy", select({ name: "policy" }, policies)),
      field("Quota in tokens", h("input", { name: "tokens", type: "number", min: 1, placeholder: "None" })),
      field("Per", h("input", { name: "per", value: "24h" }))),
    h("fieldset", {}, h("legend", {}, "Roles"),
      h("div", { class: "row" }, tables.roles.map((role) => h("label", { class: "choice" }, h("input", { type: "checkbox", name: "roles", value: role }), role)))),
    problem, shown, h("div", { class: "row end" }, h("button", { class: "primary" }, "Create key")));
  return form;
}
