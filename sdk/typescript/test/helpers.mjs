// go test ./test/sdk starts the servers and the proxy that these tests use.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { Client } from "taograph";

const { SERVER, CA, OPERATOR_KEY, PROXY } = process.env;
assert.ok(SERVER, "run these tests with go test ./test/sdk");

const timeout = 120_000; // for a busy machine
export const tls = { ca: readFileSync(CA) };
export const operator = new Client(SERVER, { key: OPERATOR_KEY, tls, timeout });
export const unique = () => `t${randomBytes(8).toString("hex")}`;

/** Makes a tenant with a schema. `connect` gives further clients of it. */
export async function newTenant() {
  const { name: tenant } = await operator.tenantCreate({ name: unique() });
  const { key } = await operator.keyCreate({ role: "admin", tenant });
  const connect = (addresses = SERVER, options = {}) =>
    new Client(addresses, { tenant, key, timeout, tls: String(addresses).startsWith("https") ? tls : undefined, ...options });
  const db = connect();
  await db.schemaApply({ vertices: { user: {} }, edges: { follows: { inverse: "followed_by" }, did: { multiplicity: "multi" } } });
  return { tenant, db, connect };
}

/** Returns an address at which the coming requests meet these faults. test/sdk/proxy_test.go lists them. */
export async function proxy(...faults) {
  const url = `${PROXY}/${unique()}`;
  await fetch(url, { method: "PUT", body: JSON.stringify(faults) });
  const requests = async () => (await fetch(url)).json();
  async function until(test) {
    while (!test(await requests())) {
      await sleep(10);
    }
  }
  return { url, requests, until };
}

export async function all(items) {
  const found = [];
  for await (const item of items) {
    found.push(item);
  }
  return found;
}

export const times = (n, make) => Array.from({ length: n }, (_, i) => make(i));

/** The reply, or the code of the error, of each call. */
export async function outcomes(calls) {
  return (await Promise.allSettled(calls)).map(({ value, reason }) => reason?.code ?? value);
}
