// Says what went wrong and what to do about it.
import { ApiError } from '../core/api.js';
import { h } from '../core/dom.js';
import { link, pageName } from '../core/route.js';

const advice = new Map([
  ['unreachable', 'Check that the server is running and that this machine can reach it.'],
  ['unavailable', 'The server cannot reach its database, or is stopping. It is safe to try again.'],
  ['overloaded', 'The console’s reads count like any others. Wait a moment.'],
  ['forbidden', 'Ask an operator, or sign in with another key.'],
  ['not_found', 'It may have been removed, or the link may be for another tenant.'],
  ['invalid_argument', 'Check what you typed. If you followed a link, it may be damaged.'],
  ['corrupt', 'Stored data is damaged: run taograph check.'],
  ['internal', 'The server’s log has the details.'],
  ['http', 'If there is a proxy in front of the server, check that it passes this path on.'],
]);

function explain(error) {
  if (error.name === 'TimeoutError') return explain(new ApiError({ code: 'unreachable', message: 'the server took too long' }));
  if (error instanceof ApiError) return error;
  console.error(error);
  return { code: 'console', message: `the console has a fault: ${error.message}` };
}

/** failure offers to try again if it is given a way to. */
export function failure(what, error, retry) {
  const { code, message } = explain(error);
  const isLink = code === 'invalid_argument' || code === 'not_found';
  return h('div.failure', { role: 'alert' },
    h('strong', `Could not load ${what}`),
    h('p.cause', message),
    h('p', advice.get(code)),
    retry && h('div.row',
      h('button', { onclick: retry }, 'Try again'),
      isLink && h('a', { href: link(pageName() === 'entity' ? 'catalog' : pageName()) }, 'Start afresh')));
}

/** Outage is the notice of a page that polls. It is announced once, not at every attempt. */
export class Outage {
  element = h('div');
  #message;

  constructor(what) {
    this.what = what;
  }

  begin(error) {
    if (error.message === this.#message) return;
    this.#message = error.message;
    this.element.replaceChildren(failure(this.what, error));
    this.element.firstChild.append(h('p', 'The console keeps trying.'));
  }

  end() {
    this.#message = undefined;
    this.element.replaceChildren();
  }
}
