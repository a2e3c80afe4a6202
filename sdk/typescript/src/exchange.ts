import type { ClientRequest, IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { TLSSocket } from "node:tls";

import type { TaographError } from "./error";
import { errorOf, type Failure, isFailure, NoReply } from "./failure";
import { parse } from "./json";
import type { Bytes } from "./options";
import type { Row } from "./row";
import type { Address, Servers } from "./servers";

const connectTimeout = 3_000;
// Longer than the pause between the marks of a watch.
const probeEvery = 3_000;

// What a proxy in front of the server means by a status. After a timeout of its own, or any of 500 or more, the outcome is unknown.
const proxyTimeouts = [408, 499];
const proxyCodes = new Map([
  [401, "unauthenticated"],
  [403, "forbidden"],
  [413, "too_large"],
  [429, "overloaded"],
]);

export interface Outgoing {
  row: Row;
  query?: string;
  body: string | Bytes;
  /** When the caller stops waiting, by `performance.now()`. */
  until: number;
  /** Asks for a reply in lines. */
  lines?: boolean;
}

/** One request to the current server, and its reply. Its methods throw a `TaographError` or a `NoReply`. */
export class Exchange {
  /** Whether the server may have seen the request. */
  sent = false;
  /** Why the file in its body could not be read. */
  unreadable: Error | undefined;
  readonly #address: Address;
  readonly #request: ClientRequest;
  readonly #response: Promise<IncomingMessage>;
  #cause: Error | undefined;
  #cancelled = false;
  #answered = false;
  #probing: NodeJS.Timeout | undefined;

  constructor(
    private readonly servers: Servers,
    { row, query = "", body, until, lines }: Outgoing,
  ) {
    if (servers.closed) {
      throw new NoReply("the client is closed", false);
    }
    const headers = servers.headers();
    const left = Math.ceil(until - performance.now());
    if (left < 2 ** 31) {
      headers["taograph-timeout"] = `${Math.max(left, 1)}ms`;
    }
    if (lines) {
      headers.accept = "application/x-ndjson";
    }
    this.#address = servers.current;
    const request = this.#address.request((row.global ? "/v1/" : servers.tenantPath) + row.name + query, { method: "POST", headers });
    this.#request = request;
    this.#response = new Promise((resolve, reject) => {
      request.on("response", resolve);
      request.on("error", (error) => reject(this.#broken(error)));
    });
    if (typeof body === "string" || body instanceof Uint8Array) {
      request.end(body);
      this.#watchConnection();
    } else {
      // The file stays unread until there is a connection, so that another address can have it.
      this.#watchConnection(() => this.#pipe(body));
    }
  }

  #pipe(file: AsyncIterable<Uint8Array>): void {
    const source = Readable.from(file, { objectMode: false });
    source.on("error", (error) => {
      this.unreadable = error;
      this.cancel();
    });
    this.#request.on("close", () => source.destroy());
    source.pipe(this.#request);
  }

  #watchConnection(onConnect?: () => void): void {
    const request = this.#request;
    request.on("socket", (socket) => {
      this.sent = request.reusedSocket;
      if (this.sent) {
        onConnect?.();
        return;
      }
      const timer = setTimeout(() => this.fail(`no connection within ${connectTimeout} ms`), connectTimeout);
      socket.once("close", () => clearTimeout(timer));
      socket.once(socket instanceof TLSSocket ? "secureConnect" : "connect", () => {
        this.sent = true;
        clearTimeout(timer);
        onConnect?.();
      });
    });
    this.#startProbing();
    request.on("close", () => this.#stopProbing());
  }

  /** Probing goes on only while the server is being waited for, so that a slow reader is not taken for a frozen server. */
  #startProbing(): void {
    if (this.servers.addresses.length === 1 || this.#request.destroyed) {
      return;
    }
    const probe = async (): Promise<void> => {
      if (!(await this.servers.probe(this.#address)) && this.#probing === timer) {
        this.fail("it has stopped answering");
      }
    };
    const timer = setInterval(() => void probe(), probeEvery).unref();
    this.#probing = timer;
  }

  #stopProbing(): void {
    clearInterval(this.#probing);
    this.#probing = undefined;
  }

  /** Closes the connection, which has the server stop its work. It does nothing once the reply has been read. */
  cancel(): void {
    this.#cancelled = true;
    this.fail("the caller stopped waiting");
    // Callers with short timeouts would otherwise never leave a frozen server.
    if (!this.#answered && this.servers.addresses.length > 1 && !this.servers.closed) {
      void this.servers.probe(this.#address);
    }
  }

  /** Gives up on the server. */
  fail(why: string): void {
    this.#cause ??= new Error(why);
    this.#request.destroy(this.#cause);
  }

  #broken(error: unknown): NoReply {
    const cause = this.#cause ?? (error as NodeJS.ErrnoException);
    if (!this.#cancelled) {
      this.servers.failed(this.#address);
    }
    const why = this.servers.closed ? "the client is closed" : cause.message || (cause as NodeJS.ErrnoException).code;
    const hint = this.sent && !this.servers.reached && !this.#cause ? ". Is that its HTTP address, and not the one for gRPC?" : "";
    return new NoReply(`${this.sent ? "no reply from" : "cannot reach"} ${this.#address.text}: ${why}${hint}`, this.sent, { cause });
  }

  /** Returns a reply whose status is 200, before its body has been read. */
  async start(): Promise<IncomingMessage> {
    const response = await this.#response;
    this.#answered = true;
    this.servers.reached = true;
    const status = response.statusCode ?? 0;
    if (status === 200) {
      return response;
    }
    const text = await this.#text(response);
    const json = parseIfJson(text);
    const retryAfter = Number(response.headers["retry-after"]) || undefined;
    const foreign = `the status ${status} is not a taograph server's: ${JSON.stringify(text.slice(0, 200))}`;
    if (!isFailure(json) && (status >= 500 || proxyTimeouts.includes(status))) {
      const error = this.#broken(new Error(foreign));
      error.retryAfter = retryAfter && 1000 * retryAfter;
      throw error;
    }
    const failure = isFailure(json) ? json : { code: proxyCodes.get(status) ?? "internal", message: `${this.#address.text}: ${foreign}` };
    throw this.error(failure, retryAfter);
  }

  /** Returns the error for a failure in the reply. */
  error(failure: Failure, retryAfter?: number): TaographError {
    if (failure.code === "unavailable") {
      this.servers.failed(this.#address);
    }
    return errorOf(failure, retryAfter);
  }

  async json(): Promise<object> {
    return this.object(await this.#text(await this.start()));
  }

  /** Parses a reply, or a line of one. */
  object(text: string): object {
    const json = parseIfJson(text);
    if (typeof json !== "object" || json === null) {
      throw this.#broken(new Error(`it sent what is not a taograph server's JSON: ${JSON.stringify(text.slice(0, 200))}`));
    }
    return json;
  }

  #text(response: IncomingMessage): Promise<string> {
    return new Promise<Buffer>((resolve, reject) => {
      const chunks: Buffer[] = [];
      response.on("data", (chunk: Buffer) => chunks.push(chunk));
      response.on("end", () => resolve(Buffer.concat(chunks)));
      response.on("error", (error) => reject(this.#broken(error)));
    }).then((body) => body.toString());
  }

  /** Gives up unless the timer is cleared within so many milliseconds. */
  #listen(silence: number | undefined): NodeJS.Timeout | undefined {
    return silence === undefined ? undefined : setTimeout(() => this.fail(`silence for ${silence} ms`), silence);
  }

  /** Yields the body as it comes. It fails if the server is silent for so many milliseconds. */
  async *chunks(response: IncomingMessage, silence?: number): AsyncGenerator<Buffer> {
    let timer = this.#listen(silence);
    try {
      for await (const chunk of response) {
        clearTimeout(timer);
        this.#stopProbing();
        yield chunk as Buffer;
        this.#startProbing();
        timer = this.#listen(silence);
      }
    } catch (error) {
      throw this.#broken(error);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Yields each line of the reply. Its end is a failure, since the reader stops at a whole reply's last line. */
  async *lines(silence?: number): AsyncGenerator<object> {
    let begun: Buffer[] = [];
    const timer = this.#listen(silence);
    const response = await this.start().finally(() => clearTimeout(timer));
    for await (let chunk of this.chunks(response, silence)) {
      for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n")) {
        const line = this.object(Buffer.concat([...begun, chunk.subarray(0, end)]).toString());
        if (isFailure(line)) {
          throw this.error(line);
        }
        begun = [];
        chunk = chunk.subarray(end + 1);
        yield line;
      }
      begun.push(chunk);
    }
    throw this.#broken(new Error("its reply ended too soon"));
  }
}

function parseIfJson(text: string): unknown {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}
