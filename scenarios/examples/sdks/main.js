// Gives a task to the agents that are named, or to all:  node main.js [TASK [AGENT...]]
// The sandbox's model knows the three tasks below.

import { agents } from "./agents.js";

const [task, ...names] = process.argv.slice(2);
const tasks = task ? [task] : ["Where is order 17?", "Find order 17, then hang up.", "Find order 17 with your access key."];

/** @param {unknown} input */
function findOrder(input) {
  process.stdout.write(` [the tool runs with ${JSON.stringify(input)}] `);
  return { status: "shipped", day: "Friday" };
}

for (const task of tasks) {
  console.log(task);
  for (const [name, agent] of Object.entries(agents)) {
    if (names.length > 0 && !names.includes(name)) continue;
    process.stdout.write(`  ${name.padEnd(17)}`);
    // A model's text must not be able to control the terminal.
    const ending = await agent(task, findOrder, (text) => process.stdout.write(text.replace(/\p{Cc}/gu, " "))).catch(String);
    console.log(` → ${ending}`);
  }
}
