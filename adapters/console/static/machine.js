// Draws the server's state machine: the way to a result down the left, the endings on the right.

import { tables } from "./api.js";
import { svg } from "./dom.js";
import { tone } from "./ui.js";

const WIDTH = 96, HEIGHT = 28, PITCH = 52, LEFT = 26, RIGHT = 204;

/** The top left corner of a state. @param {string} state */
function place(state) {
  const row = tables.path.indexOf(state);
  return row >= 0 ? { x: LEFT, y: 2 + row * PITCH } : { x: RIGHT, y: 2 + (tables.endings.indexOf(state) + 0.5) * PITCH };
}

/** @param {string} from @param {string} to */
function line(from, to) {
  const a = place(from), b = place(to);
  const [y1, y2] = [a.y + HEIGHT / 2, b.y + HEIGHT / 2];
  if (a.x !== b.x) return `M${a.x + WIDTH} ${y1} c45 0 30 ${y2 - y1} ${b.x - a.x - WIDTH - 6} ${y2 - y1} h5 m-5 -4 l5 4 l-5 4`;
  if (b.y - a.y === PITCH) return `M${a.x + WIDTH / 2} ${a.y + HEIGHT} V${b.y - 1} m-4 -5 l4 5 l4 -5`;
  return `M${a.x} ${y1} c-28 0 -28 ${y2 - y1} -6 ${y2 - y1} h5 m-5 -4 l5 4 l-5 4`;
}

/** @param {string[]} path the states that a generation has passed through */
export function machine(path) {
  const edges = tables.rules.flatMap((rule) => rule.from.map((from) => ({ ...rule, from, taken: path.some((state, i) => state === from && path[i + 1] === rule.to) })));
  const rows = Math.max(tables.path.length - 1, tables.endings.length - 0.5);
  return svg("svg", { class: "machine", viewBox: `0 0 ${RIGHT + WIDTH + 2} ${rows * PITCH + HEIGHT + 4}`, role: "img", "aria-label": `Its path: ${path.join(", then ")}` },
    edges.toSorted((a, b) => Number(a.taken) - Number(b.taken)).map((edge) =>
      svg("path", { class: edge.taken ? `taken ${tone(edge.to)}` : "", d: line(edge.from, edge.to) }, svg("title", {}, edge.when))),
    [...tables.path, ...tables.endings].map((state) => {
      const { x, y } = place(state);
      return svg("g", { class: path.includes(state) ? `visited ${tone(state)} ${state === path.at(-1) ? "current" : ""}` : "" },
        svg("rect", { x, y, width: WIDTH, height: HEIGHT, rx: HEIGHT / 2 }),
        svg("text", { x: x + WIDTH / 2, y: y + HEIGHT / 2 }, state));
    }));
}
