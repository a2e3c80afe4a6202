// The server's HTTP API, and the key that goes with each call.
import { pause } from './async.js';
import { parse } from './json.js';

export class ApiError extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

export const key = {
  get: () => sessionStorage.getItem('key'),
  set: (secret) => sessionStorage.setItem('key', secret),
  /** forget also drops what was kept of the answers that the key got. */
  forget: () => sessionStorage.clear(),
};

const unreachable = () => new ApiError({ code: 'unreachable', message: 'the request got no answer' });

// A short wait for a quota is sat out, since a view takes several calls in a row.
const mostWaits = 3;
const longestWait = 5;

async function request(path, options, waits = 0) {
  const headers = key.get() ? { Authorization: `Bearer ${key.get()}` } : {};
  const response = await fetch(path, { ...options, headers, cache: 'no-store' }).catch(() => {
    throw options.signal?.reason ?? unreachable();
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => null);
  const wait = Number(response.headers.get('Retry-After') ?? Infinity);
  if (response.status === 429 && wait <= longestWait && waits < mostWaits) {
    await pause(wait * 1000);
    return request(path, options, waits + 1);
  }
  const error = new ApiError(reply?.code ? reply : { code: 'http', message: `${path} answered with the status ${response.status}` });
  if (response.status === 401) dispatchEvent(new CustomEvent('unauthenticated', { detail: error }));
  throw error;
}

async function read(path, options) {
  const response = await request(path, options);
  return response.text().catch(() => {
    throw options.signal?.reason ?? unreachable();
  });
}

export const session = async (signal) => JSON.parse(await read('console/session', { signal }));

export const clusterStatus = async (signal) => JSON.parse(await read('v1/cluster_status', { method: 'POST', body: '{}', signal }));

/** Tenant makes the calls of one tenant. They end with the page's signal, or with one of their own. */
export class Tenant {
  constructor(name, signal) {
    this.name = name;
    this.signal = signal;
  }

  #post(call, body, signal) {
    return [`v1/tenants/${encodeURIComponent(this.name)}/${call}`, { method: 'POST', body: JSON.stringify(body), signal }];
  }

  async call(call, body = {}, signal = this.signal) {
    return parse(await read(...this.#post(call, body, signal)));
  }

  /** batch fails if one of its calls does, but gives null for what is not found. */
  async batch(calls, signal) {
    if (calls.length === 0) return [];
    const { results } = await this.call('batch', { calls }, signal);
    return results.map((result) => {
      if (result.code && result.code !== 'not_found') throw new ApiError(result);
      return result.code ? null : result;
    });
  }

  /** peek returns the first piece of a streamed reply, and hangs up. */
  async peek(call, body, signal) {
    const reader = (await request(...this.#post(call, body, signal))).body.getReader();
    const { value } = await reader.read();
    await reader.cancel();
    return new TextDecoder().decode(value);
  }

  async load(signal) {
    return JSON.parse(await read(`console/load?${new URLSearchParams({ tenant: this.name })}`, { signal }));
  }
}
