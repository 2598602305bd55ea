// resumable-stream is a library, and this is the least server around it. A POST to
// /ID feeds a stream, one delta a line, and a GET follows it through Redis as SSE.
//
//   REDIS_URL=redis://127.0.0.1:6379 node resumable-stream.js PORT
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

/**
 * @typedef {object} Streams
 * @property {(id: string, make: () => ReadableStream<string>) => Promise<ReadableStream<string>>} createNewResumableStream
 * @property {(id: string) => Promise<ReadableStream<string> | null | undefined>} resumeExistingStream
 */

/** @type {Streams} */
const streams = createRequire(import.meta.url)("resumable-stream").createResumableStreamContext({ waitUntil: null });

/** @type {import("node:http").RequestListener} */
async function produce(request, response) {
  /** @type {ReadableStream<string>} */
  const events = new ReadableStream({
    start(controller) {
      createInterface({ input: request })
        .on("line", (line) => controller.enqueue(`data: ${line}\n\n`))
        .on("close", () => {
          controller.close();
          response.end();
        });
    },
  });
  // The producer wants no copy of its own. The library goes on without one.
  await (await streams.createNewResumableStream(String(request.url), () => events)).cancel();
}

/** @type {import("node:http").RequestListener} */
async function follow(request, response) {
  const events = await streams.resumeExistingStream(String(request.url));
  response.writeHead(events ? 200 : 404, { "Content-Type": "text/event-stream" }).flushHeaders();
  for await (const event of events ?? []) response.write(event);
  response.end();
}

createServer((request, response) => (request.method === "POST" ? produce : follow)(request, response)).listen(Number(process.argv[2]), "127.0.0.1");
