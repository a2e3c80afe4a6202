// Where each tenant is served.
import { fill, h } from '../core/dom.js';
import { count, shorten } from '../core/format.js';
import { link, pageNumber } from '../core/route.js';
import { offsetPager } from '../ui/pager.js';
import { card, table } from '../ui/widgets.js';

const pageSize = 50;
const headings = [['Tenant', 'address'], ['Leader of its log', 'tight'], ['Routes', 'wide']];

export class Tenants {
  element = h('div.placed');
  #all;

  set(tenants) {
    if (JSON.stringify(tenants.map(plain)) === JSON.stringify(this.#all)) return; // spares a reader's selection
    this.#all = tenants.map(plain);
    this.draw();
  }

  draw() {
    if (!this.#all) return;
    const page = this.#all.slice((pageNumber() - 1) * pageSize, pageNumber() * pageSize);
    fill(this.element, card(['Tenants', h('span.count', count(this.#all.length))], null,
      table(headings, page.map(row)), offsetPager(pageSize, page.length, this.#all.length)));
  }
}

// The route of '' is the tenant's own, and comes last.
function plain({ name, leader, routes = {} }) {
  const types = Object.keys(routes).filter(Boolean).sort().map((type) => [type, routes[type]]);
  return { name, leader, types, home: routes[''] ?? 'main' };
}

const row = ({ name, leader, types, home }) => [
  h('a.strong', { href: link('overview', { tenant: name }) }, name),
  leader ? h('code', leader) : h('span.badge.bad', 'none'),
  h('ul',
    types.map(([type, cluster]) => route(h('code', { title: type }, shorten(type, 60)), cluster)),
    route(h('span.muted', types.length > 0 ? 'all else' : 'everything'), home)),
];

const route = (what, cluster) => h('li', what, h('span.muted', ' → '), cluster);
