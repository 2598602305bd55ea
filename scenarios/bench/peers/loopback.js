// Portkey has no option for the address that it listens on. Loaded first, this
// keeps it on loopback.
import { Server } from "node:net";

/** @type {(this: Server, port: number, host: string, ready?: () => void) => Server} */
const listen = Server.prototype.listen;

/** @param {any[]} args */
Server.prototype.listen = function (...args) {
  const ready = args.find((arg) => typeof arg === "function");
  return listen.call(this, args[0], "127.0.0.1", ready);
};
