// Sends and reads JSON.

export class Refusal extends Error {
  /** @param {number} status @param {{ message?: string, line?: number, violations?: string[] }} [error] */
  constructor(status, error) {
    super([error?.message ?? `the server answered ${status}`, ...(error?.violations ?? [])].join("; "));
    this.status = status;
    this.line = error?.line;
  }
}

/**
 * @param {string} method @param {string} path @param {unknown} [body] @param {Record<string, string>} [headers]
 * @returns {Promise<any>}
 */
export async function request(method, path, body, headers) {
  const init = { method, headers: new Headers({ "Content-Type": "application/json", ...headers }), body: JSON.stringify(body) };
  const response = await fetch(path, init).catch(() => Promise.reject(new Error("the server cannot be reached")));
  if (!response.ok) throw new Refusal(response.status, (await response.json().catch(() => undefined))?.error);
  return JSON.parse((await response.text()) || "null", keepDigits);
}

/**
 * An approver must see the number that will be sent, and a double would round a long one.
 * @param {string} _key @param {unknown} value @param {{ source?: string }} [context]
 */
function keepDigits(_key, value, context) {
  const changed = typeof value === "number" && context?.source && context.source !== String(value);
  return changed ? /** @type {any} */ (JSON).rawJSON(context.source) : value;
}
