// The load harness's callers in Node, for the workload sdk. It reads a job, and then the seconds of each round, a line each.
import { createInterface } from "node:readline";

import { Client } from "taograph";

const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const job = JSON.parse((await input.next()).value);
const db = new Client(job.url);
let sent = 0;

async function read({ from, type, limit, count, to }) {
  const got = limit ? (await db.assocRange({ from, type, limit })).assocs.map((a) => a.to) : (await db.assocCount({ from, type })).count;
  if (String(got) !== String(limit ? to : count)) {
    throw new Error(`wrong answer for the list ${from} ${type}: ${got}`);
  }
}

async function caller(end, latencies) {
  do {
    const start = performance.now();
    await read(job.reads[sent++ % job.reads.length]);
    latencies.push(Math.round(1e6 * (performance.now() - start)));
  } while (performance.now() < end);
}

for await (const seconds of input) {
  const end = performance.now() + 1000 * Number(seconds);
  const latencies = [];
  await Promise.all(Array.from({ length: job.callers }, () => caller(end, latencies)));
  console.log(JSON.stringify(latencies));
}
