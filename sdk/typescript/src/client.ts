import { Connection } from "./connection";
import { errorOf, hasCode, isFailure, NoReply } from "./failure";
import { Calls } from "./generated/calls";
import { table } from "./generated/table";
import type { Commit, WatchRequest } from "./generated/types";
import type { Backup, Bytes, CallOptions, ClientOptions, RestoreOptions } from "./options";
import { prepare, type Prepared } from "./prepare";
import { Retries } from "./retry";
import type { Row } from "./row";
import * as streams from "./streams";
import { mergeTokens } from "./token";

/** The calls, with a token of their own. Its reads show its writes, on any server. */
export class Session extends Calls {
  readonly #connection: Connection;
  readonly #parent: Session | undefined;
  #token: string;
  /** The part of the token that was not given. */
  #written = "";

  /** @internal */
  constructor(connection: Connection, token: string, parent?: Session) {
    super();
    this.#parent = parent;
    this.#connection = connection;
    this.#token = token;
  }

  /** Covers every write so far, and is empty before the first. It is safe in a cookie or a URL. */
  get token(): string {
    return this.#token;
  }

  /**
   * Returns a session that shares these connections. Its reads show the writes made here so far, and those of `token`.
   * What it writes, and a token that turns out to be lost, affect it alone.
   */
  session(token?: string | null): Session {
    return new Session(this.#connection, mergeTokens(this.#token, token ?? ""), this);
  }

  protected override async call<Reply>(row: Row, request: object, options?: CallOptions): Promise<Reply> {
    const connection = this.#connection;
    const prepared = prepare(row, request);
    const deadline = connection.deadline(row, options, prepared.timed);
    const retries = new Retries(connection.servers, deadline, connection.retryFor, prepared);
    try {
      for (;;) {
        const own = row.takesAfter ? this.#token : "";
        try {
          if (deadline.ended) {
            throw new NoReply("it was not sent", false);
          }
          const after = own ? [own, ...prepared.after] : prepared.after;
          const reply = await connection.laneOf(row, prepared).send({ row, body: prepared.body, after, deadline });
          this.#note(row, request, reply);
          return (row === table.batch ? withErrors(reply, prepared, retries) : reply) as Reply;
        } catch (error) {
          if (own && hasCode(error, "token_lost")) {
            await this.#dropIfLost(own, row === table.batch || prepared.after.length > 0, options);
          }
          await retries.after(error);
        }
      }
    } finally {
      deadline.close();
    }
  }

  #note(row: Row, request: { name?: string }, reply: { token?: string }): void {
    if (row === table.tenant_delete && request.name === this.#connection.tenant) {
      this.#token = this.#written = "";
    } else if (reply.token) {
      const given = this.#token !== this.#written;
      this.#written = mergeTokens(this.#written, reply.token);
      this.#token = given ? mergeTokens(this.#token, reply.token) : this.#written;
    }
  }

  /** Lost history is reported once, and does not fail every later read. If the caller gave tokens too, a read without them tells. */
  async #dropIfLost(own: string, withOthers: boolean, options?: CallOptions): Promise<void> {
    if (withOthers) {
      await this.#checkToken(options);
    } else if (this.#token === own) {
      this.#token = this.#written = own === this.#written ? "" : this.#written;
      if (this.#parent?.token) {
        await this.#parent.#checkToken(options); // or each new session would start with it
      }
    }
  }

  async #checkToken(options?: CallOptions): Promise<void> {
    await this.objectGet({ id: "-" }, options).catch(() => undefined);
  }

  protected override async *pages<Item>(
    row: Row,
    request: object,
    items: string,
    cursor: string,
    options?: CallOptions,
  ): AsyncGenerator<Item> {
    for (let next = request; ; ) {
      const page = await this.call<Record<string, unknown>>(row, next, options);
      yield* page[items] as Item[];
      if (!page[cursor]) {
        return;
      }
      next = { ...next, cursor: page[cursor], offset: undefined };
    }
  }

  protected override exported<Item>(row: Row, request: object, options?: CallOptions): AsyncGenerator<Item> {
    return streams.exported(this.#connection, row, request, options) as AsyncGenerator<Item>;
  }

  protected override commits(row: Row, request: WatchRequest, options?: CallOptions): AsyncGenerator<Commit> {
    return streams.commits(this.#connection, row, request, options);
  }

  protected override download(row: Row, options?: CallOptions): Promise<Backup> {
    return streams.download(this.#connection, row, options);
  }

  protected override async upload<Reply>(row: Row, file: Bytes, options?: RestoreOptions): Promise<Reply> {
    const reply = await streams.upload(this.#connection, row, file, options);
    return reply as Reply;
  }
}

/** Puts an error in the place of each call of a batch that failed. A write in doubt fails it all, since only the whole can be repeated. */
function withErrors(reply: { results?: object[] }, { members, requestId }: Prepared, retries: Retries): object {
  const results = reply.results?.map((result, i) => {
    if (!isFailure(result)) {
      return result;
    }
    const error = errorOf(result);
    if (members[i] && requestId && retries.leavesDoubt(error)) {
      throw error;
    }
    return error;
  });
  return { ...reply, results };
}

/** A client of a server, or of any of several. Share one: it gathers concurrent calls into one request. */
export class Client extends Session {
  readonly #connection: Connection;

  /** @param addresses The URL of a server's HTTP address, or several, in an array or with commas between them. */
  constructor(addresses: string | readonly string[] = "http://127.0.0.1:7420", options: ClientOptions = {}) {
    const connection = new Connection(addresses, options);
    super(connection, mergeTokens("", options.token ?? ""));
    this.#connection = connection;
  }

  /** Ends the connections, and the calls under way. An idle client does not keep a process alive, so this is optional. */
  close(): void {
    this.#connection.servers.close();
  }
}
