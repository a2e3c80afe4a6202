import { Deadline, milliseconds } from "./deadline";
import { InvalidArgumentError } from "./generated/errors";
import { Lane } from "./lane";
import type { CallOptions, ClientOptions } from "./options";
import type { Prepared } from "./prepare";
import type { Row } from "./row";
import { Servers } from "./servers";

const maxGathered = 500;
const optionNames: (keyof ClientOptions)[] = ["key", "tenant", "user", "token", "timeout", "retryFor", "tls"];

/** What a client shares with its sessions. */
export class Connection {
  readonly servers: Servers;
  readonly tenant: string;
  readonly retryFor: number;
  readonly #timeout: number;
  // A cached read should wait for neither the database nor a commit, so each sort has a lane.
  readonly #lanes: Record<"read" | "strong" | "write" | "alone" | "long", Lane>;

  constructor(addresses: string | readonly string[], options: ClientOptions) {
    const unknown = Object.keys(options).find((name) => !(optionNames as string[]).includes(name));
    if (unknown !== undefined) {
      throw new InvalidArgumentError(`the option ${JSON.stringify(unknown.slice(0, 20))} is unknown: use ${optionNames.join(", ")}`);
    }
    const servers = new Servers(addresses, options);
    this.servers = servers;
    this.tenant = options.tenant ?? "default";
    this.retryFor = milliseconds("retryFor", options.retryFor ?? 10_000);
    this.#timeout = milliseconds("timeout", options.timeout ?? 30_000);
    this.#lanes = {
      read: new Lane(servers, maxGathered, 32),
      strong: new Lane(servers, maxGathered, 8),
      write: new Lane(servers, maxGathered, 8),
      alone: new Lane(servers, 1, 64),
      long: new Lane(servers, 1, Infinity),
    };
  }

  laneOf(row: Row, { strong }: Prepared): Lane {
    if (row.travel !== "gathered") {
      return this.#lanes[row.travel];
    }
    return this.#lanes[row.writes ? "write" : strong ? "strong" : "read"];
  }

  deadline(row: Row, options: CallOptions | undefined, timed = false): Deadline {
    return new Deadline(options?.timeout ?? (row.travel === "long" || timed ? Infinity : this.#timeout), options?.signal);
  }
}
