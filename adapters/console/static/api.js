// The HTTP API, as the key that is signed in may use it.

import { request } from "./request.js";
import { current } from "./session.js";

/** @import { Me, Tables } from "./types.js" */

/** The server's own definitions: its state machine, its roles, and who may use each route. @type {Tables} */
export const tables = await request("GET", "/console/tables.json");

/** @type {Me} */
export const me = { name: "", workspace: "", roles: [] };

/** Finds out whose a key is. @param {string} token */
export async function identify(token) {
  Object.assign(me, await request("GET", "/v1/me", undefined, { Authorization: `Bearer ${token}` }));
}

/** Says whether the key may use a route, such as "GET /v1/keys". @param {string} route */
export function may(route) {
  return me.roles.some((role) => role === "admin" || tables.routes[route]?.includes(role));
}

/** @param {string} method @param {string} path @param {unknown} [body] */
export function api(method, path, body) {
  const { token = "", actor = "" } = current() ?? {};
  // A header takes one character for each byte.
  const name = String.fromCharCode(...new TextEncoder().encode(actor));
  return request(method, path, body, { Authorization: `Bearer ${token}`, ...(name && { "Draftgate-Actor": name }) });
}

/** Tags a template, and escapes what is put into it. @param {TemplateStringsArray} parts @param {...(string | number)} values */
export function url(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}
