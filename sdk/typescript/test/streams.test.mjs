import assert from "node:assert/strict";
import { createReadStream } from "node:fs";
import { test } from "node:test";

import { all, newTenant, proxy, times } from "./helpers.mjs";

const { DEAD_SERVER } = process.env;
const { db, connect } = await newTenant();
const list = { from: "ada", type: "follows" };
const ids = times(60, (i) => `é${100 + i}`);
const props = { text: "😀\n".repeat(1000) }; // so that lines lie across chunks
await db.batch({ atomic: true, calls: ids.map((to) => ({ assoc_add: { ...list, to, props, time: new Date(0) } })) });

test("an iterator goes through every page, and skips an offset once", async () => {
  assert.deepEqual((await all(db.iterAssocRange({ ...list, limit: 7, offset: 3 }))).map(({ to }) => to), ids.slice(3));
  assert.equal((await all(db.iterAssocUnion({ lists: [list, list], limit: 25 }))).length, ids.length);
  assert.deepEqual(await all(db.iterObjectFind({ type: "user", scan: true })), []);
});

test("an export gives all its items, or throws", async () => {
  const client = connect((await proxy("unavailable", "pass", `lines ${ids.length}`)).url);
  assert.deepEqual((await all(client.exportEdges({ type: "follows" }))).map((assoc) => assoc.props), ids.map(() => props));
  await assert.rejects(all(client.exportGraph()), { code: "unavailable" });
  await assert.rejects(all(client.exportEdges({ type: "nothing" })), { code: "invalid_argument" });
});

test("a watch resumes by itself, with a type's new name", async () => {
  const { db, connect } = await newTenant();
  const via = await proxy('until "to":"1"', "unavailable", "drop_reply", 'until "to":"2"');
  const watch = connect(via.url).watch({ types: ["did"] });
  const seen = [];
  async function see(last) {
    while (!seen.includes(last)) {
      seen.push(...(await watch.next()).value.changes.map((change) => change.assoc?.to ?? change.kind));
    }
  }
  assert.deepEqual((await watch.next()).value.changes, []);
  await db.assocAdd({ from: "a", type: "did", to: "0" });
  await db.typeRename({ type: "did", new_name: "does" });
  await see("type_rename");
  for (const to of ["1", "2", "3"]) {
    await db.assocAdd({ from: "a", type: "follows", to: `other ${to}` });
    await db.assocAdd({ from: "a", type: "does", to });
  }
  await see("3");
  await watch.return();
  assert.deepEqual(seen, ["0", "type_rename", "1", "2", "3"]);
});

test("a watch ends with its signal, or with an error that no retry would cure", async () => {
  const controller = new AbortController();
  const watch = db.watch({}, { signal: controller.signal });
  await watch.next();
  const next = all(watch);
  controller.abort();
  await assert.rejects(next, { name: "AbortError" });
  await assert.rejects(db.watch({ types: ["nothing"] }).next(), { code: "invalid_argument" });
});

test("a backup streams into a restore", async () => {
  const copy = await newTenant();
  const { token, file } = await db.backup();
  assert.deepEqual(await db.assocCount({ ...list, after: [token] }), { count: ids.length });
  const target = copy.connect([DEAD_SERVER, (await proxy()).url]);
  assert.ok((await target.restore(file, { replace: true })).rows > 0);
  assert.deepEqual(await target.assocCount(list), { count: ids.length });

  const bytes = Buffer.concat(await all((await db.backup()).file));
  await assert.rejects(copy.db.restore(bytes), { code: "conflict" });
  await assert.rejects(copy.db.restore(bytes.buffer), { code: "invalid_argument" });
  await assert.rejects(copy.db.restore(createReadStream("/no/such/file"), { replace: true }), { code: "ENOENT" });
  await assert.rejects(all((await connect((await proxy("lines 1")).url).backup()).file), { code: "unavailable" });
});
