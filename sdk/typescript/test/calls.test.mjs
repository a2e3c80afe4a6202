import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import { inspect } from "node:util";

import { Client, ConflictError, InvalidArgumentError, NotFoundError, TaographError } from "taograph";

import { newTenant, operator, proxy, tls, unique } from "./helpers.mjs";

const { SERVER, SECOND_SERVER, DEAD_SERVER, OPERATOR_KEY, TOKENS } = process.env;
const { db, connect, tenant } = await newTenant();

test("every call of the server has a method that reaches it", async () => {
  const via = await proxy();
  const client = connect(via.url, { key: OPERATOR_KEY });
  const { paths } = await (await fetch(`${via.url}/openapi.json`)).json();
  const names = Object.values(paths).map(({ post }) => post.operationId);
  for (const name of names) {
    const result = client[name.replace(/_./g, (part) => part[1].toUpperCase())](name === "restore" ? new Uint8Array(9) : {});
    await (result.next?.() ?? result).catch((error) => {
      assert.ok(error instanceof TaographError && !/no (call|route)/.test(error.message), error);
    });
    await result.return?.();
  }
  assert.deepEqual((await via.requests()).slice(1).map(({ call }) => call), names);
});

test("it can be required too", () => {
  assert.equal(createRequire(import.meta.url)("taograph").Client, Client);
});

test("integers of 64 bits, microseconds and any text come back as they went", async () => {
  const props = {
    max: 2n ** 63n - 1n,
    list: [-(2n ** 63n), 2n ** 64n - 1n, 2n ** 53n, Number.MAX_SAFE_INTEGER, 0.1234567890123456, 1e300, null],
    text: 'é😀\n"\\":12345678901234567890,',
    ["__proto__"]: { code: "x", message: "y" },
  };
  const edge = { from: 'a"\\\u2028', type: "follows", to: unique() };
  await db.assocAdd({ ...edge, time: "2024-05-01T14:00:00.123456+02:00", props });
  const [got] = (await db.assocGet({ ...edge, to: [edge.to] })).assocs;
  assert.deepEqual([got.from, got.time, got.props], [edge.from, "2024-05-01T12:00:00.123456Z", props]);
  assert.equal((await db.assocCount({ from: edge.from, type: "follows", high: got.time, low: got.time })).count, 1);
  assert.deepEqual((await db.assocUpdate({ ...edge, increment: { max: -1n }, time: new Date(5) })).values, { max: 2n ** 63n - 2n });
  assert.equal((await db.assocRange({ from: edge.from, type: "follows" })).assocs[0].time, "1970-01-01T00:00:00.005Z");
  assert.deepEqual((await db.gremlin({ query: "g.inject(n)", bindings: { n: 2n ** 62n + 1n } })).results, [2n ** 62n + 1n]);
});

test("a value that JSON would lose is refused, and changes nothing", async () => {
  const { id } = await db.objectAdd({ type: "user", props: { score: 1 } });
  const circle = {};
  circle.self = circle;
  for (const score of [NaN, Infinity, new Date("never"), new Map([[1, 2]]), new ArrayBuffer(1), () => 1, [undefined], circle, "\ud800"]) {
    await assert.rejects(db.objectUpdate({ id, props: { score } }), InvalidArgumentError);
  }
  await assert.rejects(db.objectUpdate({ id, props: { score: "x".repeat(65 << 20) } }), { code: "too_large" });
  assert.deepEqual((await db.objectGet({ id })).object.props, { score: 1 });
});

test("a condition that is undefined is refused, and not dropped", async () => {
  const find = { type: "user", scan: true };
  for (const call of [
    db.objectFind({ ...find, where: { org: undefined } }),
    db.batch({ calls: [{ assoc_count: { from: "a", type: "follows", to_where: { age: { gt: 1, lt: undefined } } } }] }),
    db.traverse({ start: ["a"], steps: [{ has: { where: { org: undefined } } }] }),
  ]) {
    await assert.rejects(call, { code: "invalid_argument", message: /is undefined/ });
  }
  const { id } = await db.objectAdd({ type: "user", props: { where: { at: undefined } } });
  assert.ok((await db.objectFind({ ...find, where: undefined })).objects.some((object) => object.id === id));
});

test("an error's stack has its caller", async () => {
  async function caller() {
    await db.objectGet({ id: "nobody" });
  }
  await assert.rejects(caller(), { stack: /^NotFoundError: .*async caller/s });
});

test("errors are typed by their codes, in a batch too", async () => {
  const id = unique();
  await assert.rejects(db.objectGet({ id }), (error) => error instanceof NotFoundError && error.name === "NotFoundError");
  await assert.rejects(db.assocCount({ form: "a" }), { code: "invalid_argument", message: /"form" is unknown/ });
  const add = { object_add: { id, type: "user" } };
  const { results } = await db.batch({ calls: [add, add, { assoc_count: { from: id, type: "follows" } }] });
  assert.deepEqual([results[0].id, results[1] instanceof ConflictError, results[2]], [id, true, { count: 0 }]);
  await assert.rejects(db.batch({ calls: [], require: [{ id }, { id, absent: true }] }), { code: "conflict", requirement: 1 });
});

test("keys and certificates are checked", async () => {
  const { key } = await operator.keyCreate({ role: "read", tenant });
  const reader = connect(SERVER, { key: `${key}\n` });
  assert.ok((await reader.schemaGet()).edges.follows);
  await assert.rejects(reader.objectAdd({ type: "user" }), { code: "forbidden" });
  await assert.rejects(connect(SERVER, { key: undefined }).schemaGet(), { code: "unauthenticated" });
  await assert.rejects(connect(SERVER, { tls: undefined }).objectAdd({ type: "user" }), { code: "unavailable", message: /certificate/ });
  assert.ok(!inspect(reader, { depth: 9, showHidden: true }).includes(key));

  const entities = [{ typeName: "DataSet", attributes: { qualifiedName: "orders", name: "orders" } }];
  const { guids } = await connect(SERVER, { user: "adé" }).catalogUpsert({ entities });
  assert.match((await db.catalogAudit({ guid: guids[0] })).events[0].user, / as adé$/);
});

test("bad settings are named at once", () => {
  for (const [addresses, options, message] of [
    ["127.0.0.1:7420", {}, /not a URL/],
    ["localhost:7420", {}, /not a URL/],
    [[], {}, /empty/],
    ["http://a:secret@127.0.0.1", {}, /^an address may not hold a user or a password: give the option key$/],
    [DEAD_SERVER, { key: "a\r\nb: c" }, /key holds/],
    [DEAD_SERVER, { tls }, /https/],
    [DEAD_SERVER, { timeout: "5s" }, /milliseconds/],
    [DEAD_SERVER, { retry_for: 1 }, /"retry_for" is unknown/],
    [SERVER, { tls: { ca: "ca.pem" } }, /text of PEM/],
    [DEAD_SERVER, { token: "nonsense" }, /damaged/],
  ]) {
    assert.throws(() => new Client(addresses, options), { code: "invalid_argument", message });
  }
});

test("tokens merge as they do in Go", () => {
  for (const [a, b, both] of TOKENS.split("\n").map((line) => line.split(" "))) {
    assert.equal(new Client(DEAD_SERVER, { token: a }).session(b).token, both);
    assert.throws(() => db.session(`${b.slice(0, 5)}${b[5] === "A" ? "B" : "A"}${b.slice(6)}`), InvalidArgumentError);
  }
});

test("a token shows a write on another server", async () => {
  const [from, other] = [unique(), connect(SECOND_SERVER)];
  for (let count = 1; count <= 40; count++) {
    await db.assocAdd({ from, type: "follows", to: `${count}` });
    assert.deepEqual(await other.session(db.token).assocCount({ from, type: "follows" }), { count });
  }
  assert.equal(other.token, "");
});

test("each read carries the client's writes", async () => {
  const via = await proxy();
  const client = connect(via.url);
  const { token } = await client.objectAdd({ type: "user" });
  await client.assocCount({ from: "a", type: "follows" });
  await client.batch({ calls: [{ object_get: { id: "a" } }] });
  assert.deepEqual((await via.requests()).map(({ body }) => JSON.parse(body).after), [undefined, [token], [token]]);
});

test("a lost token is reported once, and only to its own session", async () => {
  const [lost] = TOKENS.split(" ");
  const read = { from: "nobody", type: "follows" };
  const session = db.session(lost);
  const [ours, theirs] = await Promise.allSettled([db.assocCount(read), session.assocCount(read)]);
  assert.deepEqual([ours.value, theirs.reason.code], [{ count: 0 }, "token_lost"]);
  assert.deepEqual(await session.assocCount(read), { count: 0 });

  const writer = db.session(lost);
  const written = (await writer.objectAdd({ type: "user" })).token;
  await assert.rejects(writer.assocCount(read), { code: "token_lost" });
  assert.equal(writer.token, written);

  const parent = connect(SERVER, { token: lost });
  await assert.rejects(parent.session().assocCount(read), { code: "token_lost" });
  assert.deepEqual(await parent.session().assocCount(read), { count: 0 });

  const { token } = db;
  await assert.rejects(db.assocCount({ ...read, after: [lost] }), { code: "token_lost" });
  assert.ok(token && db.token === token);
});
