import { InvalidArgumentError } from "./generated/errors";

// A token is base64url of a format byte, some positions and a checksum: see docs/formats.md.
// A position is a log, a number and a commit, of eight bytes each.
const format = 1;
const logBytes = 8;
const positionBytes = 24;
const checksumBytes = 4;
const maxLength = 64 << 10;

/** Returns a token that covers both: of each log, the later position. */
export function mergeTokens(first: string, second: string): string {
  if (second === "" || second === first) {
    return first;
  }
  const latest = new Map<string, Buffer>();
  const all = [...positions(first), ...positions(second)].sort((a, b) => a.compare(b));
  for (const position of all) {
    latest.set(position.toString("hex", 0, logBytes), position);
  }
  return seal(Buffer.concat([Buffer.of(format), ...latest.values()]));
}

function positions(token: string): Buffer[] {
  if (token === "") {
    return [];
  }
  const readable = typeof token === "string" && token.length <= maxLength;
  const body = Buffer.from(readable ? token : "", "base64url").subarray(0, -checksumBytes);
  if (body[0] !== format || body.length === 1 || body.length % positionBytes !== 1 || seal(body) !== token) {
    throw new InvalidArgumentError("the token is damaged: pass it exactly as a client or a write gave it");
  }
  const found: Buffer[] = [];
  for (let at = 1; at < body.length; at += positionBytes) {
    found.push(body.subarray(at, at + positionBytes));
  }
  return found;
}

function seal(body: Buffer): string {
  const checksum = Buffer.alloc(checksumBytes);
  checksum.writeUInt32BE(crc32(Buffer.concat([body, Buffer.from("token")])));
  return Buffer.concat([body, checksum]).toString("base64url");
}

// zlib has this only from Node 20.15.
function crc32(bytes: Buffer): number {
  let sum = ~0;
  for (const byte of bytes) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) {
      sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
    }
  }
  return ~sum >>> 0;
}
