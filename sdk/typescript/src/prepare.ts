import { randomUUID } from "node:crypto";

import { InvalidArgumentError, TooLargeError } from "./generated/errors";
import { maxRequestBytes, table, writingStep } from "./generated/table";
import { stringify } from "./json";
import type { Effect } from "./retry";
import type { Row } from "./row";

/** The fields of a request that the client itself looks at. */
interface Fields {
  request_id?: string | undefined;
  after?: readonly string[] | undefined;
  strong?: boolean;
  timeout?: string;
  query?: string;
  calls?: readonly Record<string, Fields>[];
}

/** A request as text, which its caller can no longer change. */
export interface Prepared extends Effect {
  /** It lacks `after`, to which each attempt adds. */
  body: string;
  after: readonly string[];
  strong: boolean;
  /** Whether the request gives the server a timeout of its own. */
  timed: boolean;
  /** For a batch, whether each call writes. */
  members: boolean[];
}

export function prepare(row: Row, request: object): Prepared {
  if (typeof request !== "object" || request === null || Array.isArray(request)) {
    throw new InvalidArgumentError(`the request of ${row.name} must be an object`);
  }
  const fields: Fields = { ...request };
  const members = row === table.batch && Array.isArray(fields.calls) ? (fields.calls as Record<string, Fields>[]) : [];
  const named = members.map((member): [string, Fields | undefined] => Object.entries(member ?? {})[0] ?? ["", undefined]);
  const memberWrites = named.map(([name, member]) => writes(name, member));
  const anyWrite = writes(row.name, fields) || memberWrites.includes(true);
  // The results of a query are not kept, so it can have no request id.
  const repeatable = row.takesRequestId && !named.some(([name], i) => name === "gremlin" && memberWrites[i]);
  if (anyWrite && repeatable) {
    fields.request_id ||= randomUUID();
  }
  const after = row.takesAfter ? (fields.after ?? []) : [];
  if (!Array.isArray(after) || after.some((token) => typeof token !== "string")) {
    throw new InvalidArgumentError("after must be an array of tokens");
  }
  if (row.takesAfter) {
    fields.after = undefined;
  }
  const body = encode(fields);
  if (body.includes('where":') && !row.name.startsWith("catalog_")) {
    checkConditions(fields);
  }
  return {
    body,
    after: [...(after as string[])],
    writes: anyWrite,
    requestId: repeatable ? fields.request_id : undefined,
    strong: fields.strong === true,
    timed: fields.timeout !== undefined,
    members: memberWrites,
  };
}

/** JSON would leave out a condition that is `undefined`, and so let through what it was to keep out. */
function checkConditions(value: unknown, within?: string): void {
  if (typeof value !== "object" || value === null || "toJSON" in value) {
    return;
  }
  for (const [name, member] of Object.entries(value)) {
    if (within && member === undefined) {
      throw new InvalidArgumentError(`${JSON.stringify(name)} in ${within} is undefined: give it a value, or null for a missing field`);
    }
    if (within || (name !== "props" && name !== "bindings")) {
      checkConditions(member, within ?? (name === "where" || name === "to_where" ? name : undefined));
    }
  }
}

function writes(name: string, fields: Fields | undefined): boolean {
  return name === "gremlin" ? writingStep.test(fields?.query ?? "") : (table as Record<string, Row | undefined>)[name]?.writes === true;
}

export function encode(request: object): string {
  const body = stringify(request);
  if (3 * body.length > maxRequestBytes && Buffer.byteLength(body) > maxRequestBytes) {
    throw new TooLargeError(`the request is past the limit of ${maxRequestBytes >> 20} MiB: split it`);
  }
  return body;
}
