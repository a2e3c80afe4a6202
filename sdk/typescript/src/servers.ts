import * as http from "node:http";
import * as https from "node:https";

import { InvalidArgumentError } from "./generated/errors";
import type { ClientOptions } from "./options";

// Well within the two minutes for which a server keeps an idle connection.
const idleTimeout = 30_000;
const probeTimeout = 3_000;

export interface Address {
  /** For messages. */
  text: string;
  request: (path: string, options: http.RequestOptions) => http.ClientRequest;
  probe?: { at: number; alive: Promise<boolean> };
}

/** The addresses of a client, of which it uses one until that fails. */
export class Servers {
  readonly addresses: Address[];
  readonly tenantPath: string;
  /** Whether any has ever answered. */
  reached = false;
  closed = false;
  #current = 0;
  readonly #agents: http.Agent[] = [];
  // Private, so that logging a client shows no key.
  readonly #authorization: string | undefined;

  constructor(addresses: string | readonly string[], options: ClientOptions) {
    const texts = Array.isArray(addresses) ? addresses.map(String) : String(addresses).split(",");
    if (texts.length === 0) {
      throw new InvalidArgumentError("the list of addresses is empty");
    }
    this.addresses = texts.map((text) => this.#open(parseAddress(text.trim()), options));
    this.tenantPath = `/v1/tenants/${encodeURIComponent(options.tenant ?? "default")}/`;
    this.#authorization = authorization(options.key?.trim() ?? "", options.user);
  }

  #open(url: URL, { tls }: ClientOptions): Address {
    const secure = url.protocol === "https:";
    if (tls && !secure) {
      throw new InvalidArgumentError(`the option tls is given, but ${url.origin} does not start with https://`);
    }
    if ([tls?.ca, tls?.cert, tls?.key].some((pem) => typeof pem === "string" && !pem.includes("-----BEGIN"))) {
      throw new InvalidArgumentError("the option tls takes the text of PEM files, and not their names");
    }
    const settings = { keepAlive: true, noDelay: true, timeout: idleTimeout };
    const agent = secure ? new https.Agent({ ...(tls as https.AgentOptions), ...settings }) : new http.Agent(settings);
    this.#agents.push(agent);
    const { request } = secure ? https : http;
    const host = url.hostname.replace(/^\[|\]$/g, "");
    const prefix = url.pathname.replace(/\/+$/, "");
    return { text: url.origin, request: (path, rest) => request({ ...rest, agent, host, port: url.port, path: prefix + path }) };
  }

  get current(): Address {
    return this.addresses[this.#current] as Address;
  }

  headers(): http.OutgoingHttpHeaders {
    return this.#authorization === undefined ? {} : { authorization: this.#authorization };
  }

  /** Turns to the next address, unless another call has already done so. */
  failed(address: Address): void {
    if (address === this.current) {
      this.#current = (this.#current + 1) % this.addresses.length;
    }
  }

  /** Tells a slow server from one that is frozen or cut off, and turns away from the second. Any reply will do. */
  probe(address: Address): Promise<boolean> {
    const now = performance.now();
    if (address.probe && now - address.probe.at < probeTimeout) {
      return address.probe.alive;
    }
    const alive = new Promise<boolean>((resolve) => {
      const request = address.request("/healthz", { signal: AbortSignal.timeout(probeTimeout) });
      request.on("socket", (socket) => socket.unref());
      request.on("response", (response) => {
        response.resume();
        resolve(true);
      });
      request.on("error", () => {
        this.failed(address);
        resolve(false);
      });
      request.end();
    });
    address.probe = { at: now, alive };
    return alive;
  }

  close(): void {
    this.closed = true;
    this.#agents.forEach((agent) => agent.destroy());
  }
}

function parseAddress(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (text.includes("@")) {
    throw new InvalidArgumentError("an address may not hold a user or a password: give the option key");
  }
  if (!url || !["http:", "https:"].includes(url.protocol) || url.search || url.hash) {
    throw new InvalidArgumentError(`the address ${JSON.stringify(text)} is not a URL such as http://127.0.0.1:7420`);
  }
  return url;
}

function authorization(key: string, user: string | undefined): string | undefined {
  if (!/^[!-~]*$/.test(key)) {
    throw new InvalidArgumentError("the key holds a space, or a character that no key has");
  }
  if (user?.includes(":")) {
    throw new InvalidArgumentError("the user may not hold a colon");
  }
  if (user) {
    return `Basic ${Buffer.from(`${user}:${key}`).toString("base64")}`;
  }
  return key ? `Bearer ${key}` : undefined;
}
