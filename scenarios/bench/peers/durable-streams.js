// The reference server of Durable Streams, which syncs each append to a file.
//
//   node durable-streams.js PORT FOLDER
import { createRequire } from "node:module";

/** @typedef {{host: string, port: number, dataDir: string}} Options */

/** @type {{DurableStreamTestServer: new (options: Options) => {start(): Promise<string>}}} */
const { DurableStreamTestServer } = createRequire(import.meta.url)("@durable-streams/server");

const [port, dataDir] = process.argv.slice(2);
await new DurableStreamTestServer({ host: "127.0.0.1", port: Number(port), dataDir }).start();
