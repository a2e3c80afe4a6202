import { randomUUID } from "node:crypto";

import { InvalidArgumentError } from "./generated/errors";

// Well past the server's limits. It is here to stop at a value that contains itself.
const maxDepth = 500;

/** Writes every digit of a `bigint`, and refuses what `JSON.stringify` would turn into `null` or `{}`: a null removes a field. */
export function stringify(value: unknown, field = "the request", depth = 0): string {
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21) {
    return BigInt(value).toString(); // whose last digits JSON.stringify would round
  }
  if (typeof value === "string" || typeof value === "boolean" || value === null || Number.isFinite(value)) {
    return JSON.stringify(value);
  }
  if (typeof value === "bigint") {
    return value.toString();
  }
  if (typeof value !== "object") {
    throw new InvalidArgumentError(`${field} holds ${typeof value === "number" ? value : typeof value}, which JSON cannot`);
  }
  if (depth > maxDepth) {
    throw new InvalidArgumentError(`${field} is nested too deeply, or contains itself`);
  }
  if (Array.isArray(value)) {
    return `[${Array.from(value, (item) => stringify(item, field, depth + 1)).join(",")}]`;
  }
  if (value instanceof Uint8Array) {
    return `"${Buffer.from(value).toString("base64")}"`;
  }
  if (value instanceof Date && Number.isNaN(value.getTime())) {
    throw new InvalidArgumentError(`${field} holds an invalid Date`);
  }
  if ("toJSON" in value && typeof value.toJSON === "function") {
    return stringify((value.toJSON as () => unknown)(), field, depth + 1);
  }
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind !== "Object" || Symbol.iterator in value) {
    throw new InvalidArgumentError(`${field} holds a value of the kind ${kind}, which JSON cannot: use an array or a plain object`);
  }
  let members = "";
  for (const [name, member] of Object.entries(value)) {
    if (member !== undefined) {
      const quoted = JSON.stringify(name);
      members += `${members ? "," : ""}${quoted}:${stringify(member, quoted, depth + 1)}`;
    }
  }
  return `{${members}}`;
}

const longNumber = /[:,[]-?\d{16}/;
const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const wholeNumber = /^-?\d+$/;
// No stored string starts with this, since it never leaves the process.
const mark = randomUUID();

/** Reads a server's JSON, which has no white space. Node 20's `JSON.parse` cannot give a number's digits. */
export function parse(text: string): unknown {
  if (!longNumber.test(text)) {
    return JSON.parse(text);
  }
  const marked = text.replace(stringOrNumber, (token) =>
    wholeNumber.test(token) && !Number.isSafeInteger(Number(token)) ? `"${mark}${token}"` : token,
  );
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}

/** Adds tokens to the text of a request that has none. */
export function withAfter(body: string, tokens: readonly string[]): string {
  return tokens.length === 0 ? body : `${body.slice(0, -1)}${body === "{}" ? "" : ","}"after":${JSON.stringify(tokens)}}`;
}
