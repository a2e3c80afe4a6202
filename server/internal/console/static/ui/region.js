import { fill, h } from '../core/dom.js';
import { failure } from './failure.js';
import { loading } from './widgets.js';

/** Region is a part of a page that loads, fails and is tried again on its own. */
export class Region {
  #signal;
  #state;
  #running;

  constructor(what, signal, element = h('div')) {
    this.what = what;
    this.element = element;
    this.#signal = signal;
  }

  /** show fills the region with what load(signal) returns, unless it already shows this state. */
  show(state, load) {
    if (JSON.stringify(state) !== this.#state) {
      this.#state = JSON.stringify(state);
      this.#run(load);
    }
    return this.element;
  }

  async #run(load) {
    this.#running?.abort();
    this.#running = new AbortController();
    const signal = AbortSignal.any([this.#signal, this.#running.signal]);
    // What is there stays, dimmed, so that the page does not jump.
    if (!this.element.hasChildNodes()) fill(this.element, loading(`Loading ${this.what}…`));
    this.element.setAttribute('aria-busy', 'true');
    const content = await load(signal).catch((error) => signal.aborted || failure(this.what, error, () => this.#run(load)));
    if (signal.aborted) return;
    fill(this.element, content);
    this.element.removeAttribute('aria-busy');
  }
}

/** once is a region with a single state. */
export const once = (what, signal, load) => new Region(what, signal).show(null, load);
