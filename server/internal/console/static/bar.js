// The bar at the top: the tenant, the pages and who is signed in.
import { key } from './core/api.js';
import { h } from './core/dom.js';
import { link, pageName, param, restart } from './core/route.js';
import { select } from './ui/widgets.js';

const tabs = [['overview', 'Overview'], ['explore', 'Explore'], ['catalog', 'Catalogue'], ['load', 'Load'], ['jobs', 'Jobs'], ['cluster', 'Cluster']];

export function bar(session) {
  const brand = h('span.brand', 'taograph');
  if (!session) return brand;
  const section = pageName() === 'entity' ? 'catalog' : pageName();
  const tenants = session.tenants.map(({ name, state }) => [name, state === 'active' ? name : `${name} (${state})`]);
  const pick = (tenant) => location.assign(link(tabs.some(([page]) => page === section) ? section : 'overview', { tenant }));
  return [
    h('button.skip', { onclick: () => document.getElementById('main').focus() }, 'Skip to the content'),
    brand,
    h('label.tenant', h('span', 'Tenant'), select('Tenant', tenants, param('tenant'), pick)),
    h('nav', { 'aria-label': 'Console' }, tabs.map(([page, text]) => h('a', { href: link(page), 'aria-current': page === section && 'page' }, text))),
    h('div.who', session.keys && [
      h('span.name', session.name),
      h('span.badge', session.role),
      h('button.quiet', { onclick: signOut }, 'Sign out'),
    ]),
  ];
}

function signOut() {
  key.forget();
  restart();
}
