import { Readable } from "node:stream";

import type { Connection } from "./connection";
import type { Deadline } from "./deadline";
import { Exchange, type Outgoing } from "./exchange";
import { NoReply } from "./failure";
import { InvalidArgumentError, UnavailableError } from "./generated/errors";
import type { Commit, WatchRequest } from "./generated/types";
import type { Backup, Bytes, CallOptions, RestoreOptions } from "./options";
import { encode } from "./prepare";
import { Retries } from "./retry";
import type { Row } from "./row";

// A server marks every two quiet seconds of a watch.
const watchSilence = 15_000;
const resumeFor = 30_000;

function open({ servers }: Connection, deadline: Deadline, outgoing: Omit<Outgoing, "until">): Exchange {
  if (deadline.ended) {
    throw new NoReply("it was not sent", false);
  }
  const exchange = new Exchange(servers, { ...outgoing, until: deadline.at });
  deadline.onEnd = () => exchange.cancel();
  return exchange;
}

function readRetries({ servers, retryFor }: Connection, deadline: Deadline, atLeast = 0): Retries {
  return new Retries(servers, deadline, Math.max(retryFor, atLeast), { writes: false });
}

/** The error of a stream that has begun, and so cannot start again. */
function interrupted(error: unknown, deadline: Deadline): unknown {
  if (deadline.ended) {
    return deadline.reason();
  }
  return error instanceof NoReply ? new UnavailableError(error.message, { cause: error.cause }) : error;
}

export async function* exported(connection: Connection, row: Row, request: object, options?: CallOptions): AsyncGenerator<object> {
  const body = encode(request);
  const deadline = connection.deadline(row, options);
  const retries = readRetries(connection, deadline);
  try {
    for (let begun = false; ; ) {
      try {
        for await (const line of open(connection, deadline, { row, body, lines: true }).lines()) {
          if ("done" in line) {
            return;
          } else if (deadline.ended) {
            throw deadline.reason();
          }
          begun = true;
          yield line;
        }
      } catch (error) {
        if (begun) {
          throw interrupted(error, deadline);
        }
        await retries.after(error);
      }
    }
  } finally {
    deadline.close();
  }
}

export async function* commits(connection: Connection, row: Row, request: WatchRequest, options?: CallOptions): AsyncGenerator<Commit> {
  const rest = { ...request };
  const deadline = connection.deadline(row, options);
  let retries = readRetries(connection, deadline);
  let began: string | undefined;
  try {
    for (;;) {
      try {
        for await (const line of open(connection, deadline, { row, body: encode(rest), lines: true }).lines(watchSilence)) {
          if (deadline.ended) {
            throw deadline.reason();
          }
          const commit = line as Commit;
          const time = commit.time.replace("Z", ""); // which then sorts as text
          began ??= time;
          rest.after = commit.token;
          // The names that were given are from after any earlier rename.
          for (const { type, new_name } of time > began ? commit.changes : []) {
            rest.types = new_name ? rest.types?.map((name) => (name === type ? new_name : name)) : rest.types;
          }
          retries = readRetries(connection, deadline, resumeFor);
          yield commit;
        }
      } catch (error) {
        await retries.after(error);
      }
    }
  } finally {
    deadline.close();
  }
}

export async function download(connection: Connection, row: Row, options?: CallOptions): Promise<Backup> {
  const parts = backupParts(connection, row, options);
  return { token: (await parts.next()).value as string, file: parts as AsyncGenerator<Uint8Array> };
}

/** Yields the token, and then the file. Having started, it closes the connection even if none of the file is read. */
async function* backupParts(connection: Connection, row: Row, options?: CallOptions): AsyncGenerator<string | Uint8Array> {
  const deadline = connection.deadline(row, options);
  const retries = readRetries(connection, deadline);
  let exchange: Exchange | undefined;
  try {
    for (let begun = false; ; ) {
      try {
        exchange = open(connection, deadline, { row, body: "" });
        const response = await exchange.start();
        begun = true;
        yield String(response.headers["taograph-token"]);
        yield* exchange.chunks(response);
        return;
      } catch (error) {
        if (begun) {
          throw interrupted(error, deadline);
        }
        await retries.after(error);
      }
    }
  } finally {
    exchange?.cancel();
    deadline.close();
  }
}

export async function upload(connection: Connection, row: Row, file: Bytes, options?: RestoreOptions): Promise<object> {
  if (!(file instanceof Uint8Array) && !(Symbol.asyncIterator in Object(file))) {
    throw new InvalidArgumentError("the file must be a Uint8Array, or a stream such as createReadStream gives");
  }
  // A stream that cannot be opened says so before it is read. Its reader hears of that too.
  if (file instanceof Readable) {
    file.on("error", () => undefined);
  }
  const deadline = connection.deadline(row, options);
  const retries = new Retries(connection.servers, deadline, connection.retryFor, { writes: true });
  try {
    for (;;) {
      let exchange: Exchange | undefined;
      try {
        exchange = open(connection, deadline, { row, query: options?.replace ? "?replace=true" : "", body: file });
        return await exchange.json();
      } catch (error) {
        exchange?.cancel();
        if (exchange?.unreadable) {
          throw exchange.unreadable;
        }
        // A file that has been read from cannot be sent again. After no reply, `after` says that the outcome is unknown.
        if (exchange?.sent && !(error instanceof NoReply)) {
          throw error;
        }
        await retries.after(error);
      }
    }
  } finally {
    deadline.close();
  }
}
