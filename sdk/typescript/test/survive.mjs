// test/sdk/cluster_test.go kills nodes under this program.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import { Client } from "taograph";

const db = new Client(process.env.SERVERS, { key: process.env.OPERATOR_KEY, retryFor: 120_000, timeout: 120_000 });
const { id } = await db.objectAdd({ type: "counter" });
const [sums, keys, watched] = [[], [], []];
let going = true;

async function work(worker) {
  const list = { from: `${id}-${worker}`, type: "did" };
  for (let count = 1; going; count++) {
    sums.push((await db.objectUpdate({ id, increment: { n: 1 } })).values.n);
    keys.push((await db.assocAdd({ ...list, to: id })).key);
    assert.deepEqual(await db.assocCount(list), { count });
  }
}

async function watch(after) {
  for await (const { changes } of db.watch({ after, types: ["did"] })) {
    for (const { assoc } of changes.filter(({ assoc }) => assoc.to === id)) {
      if (assoc.from === "the end") {
        return;
      }
      watched.push(assoc.key);
    }
  }
}

const watching = watch(db.token);
const workers = Array.from({ length: 8 }, (_, worker) => work(worker));
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
while (!(await lines.next()).done) {
  for (const goal = keys.length + 50; keys.length < goal; ) {
    await sleep(10);
  }
  console.log("going");
}
going = false;
await Promise.all(workers);
await db.assocAdd({ from: "the end", type: "did", to: id });
await watching;

assert.deepEqual(sums.sort((a, b) => a - b), keys.map((_, i) => i + 1));
assert.deepEqual((await db.objectGet({ id })).object.props, { n: sums.length });
assert.deepEqual(watched.sort(), keys.sort());
console.log(`${sums.length + keys.length} writes, each once`);
