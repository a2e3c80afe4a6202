import assert from "node:assert/strict";
import { test } from "node:test";

import { newTenant, operator, outcomes, proxy, times, unique } from "./helpers.mjs";

const { connect, tenant } = await newTenant();

test("concurrent reads are one request, and writes another", async () => {
  const [via, from] = [await proxy(), unique()];
  const db = connect(via.url);
  await Promise.all(times(32, (i) => db.assocAdd({ from, type: "follows", to: `${from}${i}` })));
  const lists = times(32, (i) => (i ? { from: `${from}${i}`, type: "followed_by" } : { from, type: "follows" }));
  const counts = await Promise.all(lists.map((list) => db.assocCount(list)));
  assert.deepEqual(counts, times(32, (i) => ({ count: i ? 1 : 32 })));
  assert.deepEqual((await via.requests()).map(({ call, body }) => [call, JSON.parse(body).calls.length]), [["batch", 32], ["batch", 32]]);
});

test("each succeeds or fails alone", async () => {
  const db = connect();
  const [id, read] = [unique(), { from: "nobody", type: "follows" }];
  const found = await outcomes([
    db.assocCount(read),
    db.assocCount({ ...read, type: "nothing" }),
    db.assocCount({ ...read, limt: 1 }),
    db.objectGet({ id: "nobody" }),
    db.assocCount({ ...read, after: ["damaged"] }),
    db.assocCount({ ...read, from: NaN }),
    db.assocCount({ ...read, strong: true }),
    db.assocCount(read),
    db.objectAdd({ id, type: "user" }).then((added) => added.id),
    db.objectAdd({ id: 5, type: "user" }),
    db.objectAdd({ id, type: "user" }),
  ]);
  const [none, invalid] = [{ count: 0 }, "invalid_argument"];
  assert.deepEqual(found, [none, invalid, invalid, "not_found", invalid, invalid, none, none, id, invalid, "conflict"]);
});

test("a write that the key may not make fails no other", async () => {
  const db = connect(undefined, { key: (await operator.keyCreate({ role: "write", tenant })).key });
  const adds = ["import.mysql/x", "plain"].map(async (id) => (await db.objectAdd({ id, type: "user" })).id);
  assert.deepEqual(await outcomes(adds), ["forbidden", "plain"]);
});

test("a refusal of the tenant is not searched for the call at fault", async () => {
  const via = await proxy();
  const db = connect(via.url, { tenant: "other" });
  assert.deepEqual(await outcomes(times(9, () => db.objectGet({ id: "a" }))), times(9, () => "forbidden"));
  assert.equal((await via.requests()).length, 1);
});

test("a request is what it was when the call was made", async () => {
  const db = connect();
  const request = { from: unique(), type: "follows", to: "a" };
  const calls = [db.assocAdd(request), db.assocAdd(Object.assign(request, { to: "b" }))];
  assert.deepEqual((await Promise.all(calls)).map(({ created }) => created), [true, true]);
  assert.equal(request.request_id, undefined);
});

test("a flood of calls goes in requests of a bounded size", async () => {
  const via = await proxy();
  const db = connect(via.url);
  const { signal } = new AbortController();
  process.on("warning", assert.fail);
  await Promise.all(times(3000, (i) => db.assocCount({ from: i < 2000 ? `${i}` : "x".repeat(1000), type: "follows" }, { signal })));
  const requests = await via.requests();
  assert.ok(requests.length < 12 && requests.every(({ body }) => body.length < 300_000 && JSON.parse(body).calls.length <= 500));
});

test("a request that hangs holds up no later call", async () => {
  const via = await proxy("hang");
  const [db, read] = [connect(via.url), { from: "nobody", type: "follows" }];
  const stuck = db.assocCount(read);
  await via.until((requests) => requests.length === 1);
  assert.deepEqual(await db.assocCount(read), { count: 0 });
  db.close();
  await assert.rejects(stuck, { code: "unavailable", message: /closed/ });
  await assert.rejects(db.assocCount(read), { code: "unavailable", message: /closed/ });
});
