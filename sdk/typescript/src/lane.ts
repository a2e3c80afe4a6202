import type { Deadline } from "./deadline";
import { Exchange } from "./exchange";
import { hasCode, isFailure, isTransient, NoReply } from "./failure";
import { table } from "./generated/table";
import { withAfter } from "./json";
import type { Row } from "./row";
import type { Servers } from "./servers";

// A request takes no further call past this many characters.
const maxLength = 256 << 10;
// While a request is under way, new calls wait for its reply, but only so many milliseconds.
const hold = 1;

/** One attempt at a call. */
export interface Attempt {
  row: Row;
  body: string;
  after: readonly string[];
  deadline: Deadline;
}

interface Member extends Attempt {
  resolve: (reply: object) => void;
  reject: (error: unknown) => void;
  /** Whether its caller has stopped waiting. */
  gone: boolean;
  request?: { exchange: Exchange; waiting: number } | undefined;
}

/** Gathers calls of one sort into batches, and bounds how many requests are under way. */
export class Lane {
  #queue: Member[] = [];
  #next = 0;
  #requests = 0;
  #soon = false;
  #held: NodeJS.Timeout | undefined;

  constructor(
    private readonly servers: Servers,
    private readonly maxCalls: number,
    private readonly maxRequests: number,
  ) {}

  send({ row, body, after, deadline }: Attempt): Promise<object> {
    return new Promise((resolve, reject) => {
      const member: Member = { row, body, after, deadline, resolve, reject, gone: false, request: undefined };
      deadline.onEnd = () => leave(member);
      this.#queue.push(member);
      if (this.#requests === 0 || this.maxCalls === 1) {
        this.#flushSoon();
      } else {
        this.#held ??= setTimeout(() => this.#flush(), hold);
      }
    });
  }

  /** Flushes once the callers that are ready to run have done so. */
  #flushSoon(): void {
    if (!this.#soon) {
      this.#soon = true;
      setImmediate(() => {
        this.#soon = false;
        this.#flush();
      });
    }
  }

  #flush(): void {
    clearTimeout(this.#held);
    this.#held = undefined;
    while (this.#next < this.#queue.length && this.#requests < this.maxRequests) {
      this.#requests++;
      void this.#run(this.#take()).then(() => {
        this.#requests--;
        this.#flushSoon();
      });
    }
    if (2 * this.#next >= this.#queue.length) {
      this.#queue = this.#queue.slice(this.#next);
      this.#next = 0;
    }
  }

  #take(): Member[] {
    const members: Member[] = [];
    for (let length = 0; members.length < this.maxCalls; this.#next++) {
      const member = this.#queue[this.#next];
      length += member?.body.length ?? 0;
      if (!member || (members.length > 0 && length > maxLength)) {
        break;
      }
      members.push(member);
    }
    return members;
  }

  async #run(all: Member[]): Promise<void> {
    const members = all.filter((member) => !member.gone);
    if (members.length === 0) {
      return;
    }
    let again: Member[][];
    try {
      again = (await this.#exchange(members)).map((member) => [member]);
    } catch (error) {
      if (members.length === 1 || isCommon(error, members)) {
        members.forEach((member) => member.reject(error));
        return;
      }
      // One bad field or token refuses a whole batch, and none of it runs. Halving finds the calls at fault.
      again = [members.slice(0, members.length >> 1), members.slice(members.length >> 1)];
    }
    again.flat().forEach((member) => (member.request = undefined));
    for (const part of again) {
      await this.#run(part);
    }
  }

  /** Returns the calls that should be sent again, each alone. */
  async #exchange(members: Member[]): Promise<Member[]> {
    const lone = members.length === 1 ? members[0] : undefined;
    const body = lone?.body ?? `{"calls":[${members.map(({ row, body }) => `{"${row.name}":${body}}`).join(",")}]}`;
    const after = [...new Set(members.flatMap((member) => member.after))];
    const until = Math.max(...members.map((member) => member.deadline.at));
    const exchange = new Exchange(this.servers, { row: lone?.row ?? table.batch, body: withAfter(body, after), until });
    const request = { exchange, waiting: members.length };
    members.forEach((member) => (member.request = request));
    const reply = await exchange.json();
    if (lone) {
      lone.resolve(reply);
      return [];
    }
    const { results } = reply as { results?: object[] };
    if (results?.length !== members.length) {
      throw new NoReply("the reply to a batch lacks its results", true);
    }
    const again: Member[] = [];
    for (const [i, member] of members.entries()) {
      const result = results[i] as object;
      if (!isFailure(result)) {
        member.resolve(result);
      } else if (result.code === "too_large" && !member.row.writes) {
        again.push(member); // the others may have used up the room in the reply
      } else {
        member.reject(exchange.error(result));
      }
    }
    return again;
  }
}

/** Whether each call would have met this failure of its batch on its own too. */
function isCommon(error: unknown, [first]: Member[]): boolean {
  return isTransient(error) || hasCode(error, "unauthenticated", "not_found") || (hasCode(error, "forbidden") && !first?.row.writes);
}

/** The server is stopped once nobody waits for its reply. */
function leave(member: Member): void {
  if (member.gone) {
    return;
  }
  member.gone = true;
  const { request } = member;
  // A request that has yet to connect will still carry this call, if another caller waits for it.
  const sent = request !== undefined && (request.exchange.sent || request.waiting > 1);
  member.reject(new NoReply(sent ? "no reply came" : "it was waiting to be sent", sent));
  if (request && --request.waiting === 0) {
    request.exchange.cancel();
  }
}
