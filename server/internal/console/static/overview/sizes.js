import { fill, h } from '../core/dom.js';
import { count, plural, time } from '../core/format.js';
import { isCatalogs } from '../core/schema.js';
import { failure } from '../ui/failure.js';
import { loading, tile } from '../ui/widgets.js';

/** Sizes counts a tenant's types. That reads the whole graph, so it can be stopped, and the tab keeps the answer. */
export class Sizes {
  status = h('div.row.muted');
  tiles = h('div.stack');
  #tenant;
  #stats;
  #watchers = [];

  constructor(tenant) {
    this.#tenant = tenant;
    this.#stats = JSON.parse(sessionStorage.getItem(`stats ${tenant.name}`));
    if (this.#stats) this.#rest();
    else this.#count();
  }

  /** watch calls draw, now and after each count, with Maps {vertices, edges} of the sizes, or with null. */
  watch(draw) {
    this.#watchers.push(draw);
    draw(this.#maps());
  }

  #maps() {
    const map = (sizes) => new Map(Object.entries(sizes));
    return this.#stats && { vertices: map(this.#stats.vertices), edges: map(this.#stats.edges) };
  }

  async #count() {
    const stop = new AbortController();
    const signal = AbortSignal.any([stop.signal, this.#tenant.signal]);
    fill(this.status, loading('Counting the whole graph…'), h('button', { 'data-key': 'count', onclick: () => stop.abort() }, 'Stop'));
    this.#draw();
    try {
      this.#stats = { ...(await this.#tenant.call('stats', {}, signal)), time: Date.now() };
      this.#rest();
    } catch (error) {
      this.#rest(!signal.aborted && failure('the sizes', error));
      return;
    }
    try {
      sessionStorage.setItem(`stats ${this.#tenant.name}`, JSON.stringify(this.#stats));
    } catch {
      // The storage is full, so the next visit counts again.
    }
  }

  #rest(problem) {
    fill(this.status, h('span', { role: 'status' }, this.#stats ? `Counted on ${time(this.#stats.time)}` : 'Not counted'),
      h('button', { 'data-key': 'count', onclick: () => this.#count() }, this.#stats ? 'Count again' : 'Count'));
    this.#draw(problem);
  }

  #draw(problem) {
    const sizes = this.#maps();
    const total = (label, kind) => {
      if (!sizes) return tile(label, '–', 'not counted yet');
      const own = [...sizes[kind]].filter(([type]) => !isCatalogs(type));
      return tile(label, count(own.reduce((sum, [, n]) => sum + n, 0)), `of ${plural(own.length, 'type')}`);
    };
    fill(this.tiles, problem, h('dl.tiles', total('Objects', 'vertices'), total('Associations', 'edges'),
      tile('Catalogue entities', sizes ? count(sizes.vertices.get('catalog.entity') ?? 0) : '–', sizes ? 'tables, columns, processes and more' : 'not counted yet')));
    for (const draw of this.#watchers) draw(sizes);
  }
}
