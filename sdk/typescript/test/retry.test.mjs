import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setImmediate } from "node:timers";

import { DeadlineExceededError, OutcomeUnknownError } from "taograph";

import { newTenant, operator, outcomes, proxy, times, unique } from "./helpers.mjs";

const { DEAD_SERVER } = process.env;
const { db, connect } = await newTenant();
const read = { from: "nobody", type: "follows" };

/** Returns a client that has been answered once, and whose next requests meet these faults. */
async function through(faults, options) {
  const via = await proxy("pass", ...faults);
  const client = connect(via.url, options);
  await client.assocCount(read, { timeout: Infinity });
  return { client, until: via.until, requests: async () => (await via.requests()).slice(1) };
}

describe("a failing network", { concurrency: true }, () => {
  test("a write whose reply is lost takes effect once", async () => {
    const { id } = await db.objectAdd({ type: "user" });
    const faults = ["drop_reply", "drop_request", "bad_gateway", "unavailable", "pass", "doubtful_member"];
    const { client, requests } = await through(faults, { retryFor: 60_000 });
    assert.deepEqual((await client.objectUpdate({ id, increment: { n: 1 } })).values, { n: 1 });
    const { results } = await client.batch({ calls: [{ object_update: { id, increment: { n: 1 } } }] });
    assert.deepEqual([results[0].values, (await client.objectGet({ id })).object.props], [{ n: 2 }, { n: 2 }]);
    assert.equal(new Set((await requests()).slice(0, 5).map(({ body }) => body)).size, 1);
  });

  test("concurrent writers agree with a model, whatever is dropped", async () => {
    let seed = 7;
    const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
    const faults = times(120, () => ["drop_reply", "drop_request", "unavailable"][random(12)] ?? "pass");
    const { client } = await through(faults, { retryFor: 120_000, timeout: 120_000 });
    const plans = times(8, () => times(15, () => [random(3), `${random(4)}`]));
    const run = async (plan) => {
      const [from, model] = [unique(), new Set()];
      for (const [what, to] of plan) {
        if (what === 0) {
          assert.equal((await client.assocDelete({ from, type: "follows", to })).deleted, model.delete(to));
        } else {
          assert.equal((await client.assocAdd({ from, type: "follows", to })).created, !model.has(to));
          model.add(to);
        }
        assert.equal((await client.assocCount({ from, type: "follows" })).count, model.size);
      }
    };
    await Promise.all(plans.map(run));
  });

  test("a write without a request id is sent again only if it did not happen", async () => {
    const id = unique();
    const { client, requests } = await through(["unavailable", "drop_reply", "drop_reply"], { retryFor: 60_000 });
    await assert.rejects(client.gremlin({ query: "g.addV('user').property(T.id, x)", bindings: { x: id } }), OutcomeUnknownError);
    assert.deepEqual((await client.gremlin({ query: "g.V(x).count()", bindings: { x: id }, strong: true })).results, [1]);
    assert.equal((await requests()).length, 4);
  });

  test("a write that stays in doubt says so, and can be repeated", async () => {
    const { id } = await db.objectAdd({ type: "user" });
    const { client } = await through(["drop_reply", "overloaded 600"]);
    const update = { id, increment: { n: 1 } };
    const error = await client.objectUpdate(update).catch((error) => error);
    assert.ok(error instanceof OutcomeUnknownError);
    assert.deepEqual((await client.objectUpdate({ ...update, request_id: error.requestId })).values, { n: 1 });
  });

  test("Retry-After is heeded, unless it is too long to wait", async () => {
    const { client, requests } = await through(["overloaded 1", "pass", "overloaded 600"]);
    assert.deepEqual(await client.assocCount(read), { count: 0 });
    const [first, second] = await requests();
    assert.ok(second.at_ms - first.at_ms >= 990);
    await assert.rejects(client.assocCount(read), { code: "overloaded", retryAfter: 600_000 });
  });

  test("a real quota slows calls, and fails none", async () => {
    const { tenant, db } = await newTenant();
    await operator.tenantSet({ name: tenant, reads_per_second: 50 });
    while ((await db.usage()).refused === 0) {
      await Promise.all(times(60, () => db.assocCount(read)));
    }
    assert.deepEqual(await db.assocCount(read), { count: 0 });
  });

  test("it turns to the next address", async () => {
    const [stopping, frozen, sound] = await Promise.all([proxy("unavailable"), proxy("freeze"), proxy()]);
    const client = connect([DEAD_SERVER, stopping.url, frozen.url, sound.url].join(", "), { timeout: Infinity });
    const from = unique();
    await client.assocAdd({ from, type: "did", to: "b" });
    assert.deepEqual(await client.assocCount({ from, type: "did" }), { count: 1 });
    assert.equal((await stopping.requests())[0].body, (await sound.requests())[0].body);
  });

  test("callers with a short timeout leave a frozen server too", async () => {
    const client = connect([(await proxy("freeze")).url, (await proxy()).url], { timeout: 500 });
    let [outcome] = await outcomes([client.assocCount(read)]);
    for (let tries = 0; outcome === "deadline_exceeded" && tries < 200; tries++) {
      [outcome] = await outcomes([client.assocCount(read)]);
    }
    assert.deepEqual(outcome, { count: 0 });
  });

  test("a write that is aborted while its request connects is in doubt", async () => {
    const [client, controller, id] = [connect(), new AbortController(), unique()];
    const adds = [client.objectAdd({ id, type: "user" }, { signal: controller.signal }), client.objectAdd({ type: "user" })];
    setImmediate(() => controller.abort());
    assert.equal((await outcomes(adds))[0], "outcome_unknown");
    assert.equal((await client.objectGet({ id })).object.id, id);
  });

  test("a watch leaves a request that is never answered", async () => {
    const { client, until } = await through(["hang"]);
    const watch = client.watch();
    assert.deepEqual((await watch.next()).value.changes, []);
    await watch.return();
    await until((all) => all[1].gone);
  });

  test("with no server, a write is known not to have happened", async () => {
    const client = connect(DEAD_SERVER, { retryFor: Infinity, timeout: Infinity });
    await assert.rejects(client.objectAdd({ type: "user" }), { code: "unavailable", message: /cannot reach .*ECONNREFUSED/ });
    const { client: patient, requests } = await through(times(50, () => "unavailable"), { retryFor: 0 });
    await assert.rejects(patient.assocCount(read), { code: "unavailable" });
    assert.equal((await requests()).length, 1);
  });

  test("a deadline is told to the server, and closes the request", async () => {
    const { client, until, requests } = await through(["hang", "hang"], { timeout: 4000 });
    const write = client.objectAdd({ type: "user" }, { timeout: 3000 });
    await Promise.all([
      assert.rejects(client.assocCount(read), DeadlineExceededError),
      assert.rejects(write, { code: "outcome_unknown", message: /3000 ms/ }),
    ]);
    await until((all) => all.filter(({ gone }) => gone).length === 2);
    assert.ok((await requests()).every(({ timeout }) => /^\d+ms$/.test(timeout) && parseInt(timeout) <= 4000));
  });

  test("a request is closed once all its callers have aborted", async () => {
    const { client, until, requests } = await through(["hang"]);
    const [first, second] = times(2, () => new AbortController());
    const calls = [first, second].map(({ signal }) => client.assocCount(read, { signal }));
    await until((all) => all.length === 2);
    first.abort(new Error("first"));
    await assert.rejects(calls[0], /first/);
    await client.assocCount(read);
    assert.equal((await requests())[0].gone, false);
    second.abort();
    await assert.rejects(calls[1], { name: "AbortError" });
    await until((all) => all[1].gone);
  });

  test("a write that is aborted before it leaves is never sent", async () => {
    const { client, requests } = await through([]);
    const controller = new AbortController();
    const write = client.objectAdd({ type: "user" }, { signal: controller.signal });
    controller.abort();
    await assert.rejects(write, { name: "AbortError" });
    await assert.rejects(client.objectAdd({ type: "user" }, { signal: controller.signal }), { name: "AbortError" });
    await client.assocCount(read);
    assert.deepEqual((await requests()).map(({ call }) => call), ["assoc_count"]);
  });
});
