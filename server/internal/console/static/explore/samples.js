// Some ids to start from, for a reader who knows none.
import { within } from '../core/async.js';
import { h } from '../core/dom.js';
import { shorten } from '../core/format.js';
import { link, restart } from '../core/route.js';
import { isCatalogs } from '../core/schema.js';
import { card, empty } from '../ui/widgets.js';
import { nameOf } from './lists.js';

const mostTypes = 6;
// To find the objects of a rare type may take a scan of the whole graph, so the search is given up.
const patience = { forAll: 3000, forChosen: 15_000 };

/** samples shows the objects of the chosen type, or else of the first few. */
export async function samples(tenant, schema, chosen, signal) {
  const own = (types) => types.filter(({ name }) => !isCatalogs(name)).slice(0, mostTypes);
  const types = chosen ? schema.vertices.filter(({ name }) => name === chosen) : own(schema.vertices);
  const limited = () => within(chosen ? patience.forChosen : patience.forAll, signal);
  const found = async (types, find) => (await Promise.all(types.map(async (type) => ({ type, items: await find(type).catch(passOver) }))))
    .filter(({ items }) => items.length > 0);

  let groups = await found(types, (type) => objects(tenant, type, chosen ? 60 : 8, limited()));
  if (groups.length === 0 && !chosen) groups = await found(own(schema.edges).slice(0, 3), (type) => ends(tenant, type, limited()));
  if (groups.length === 0) {
    return h('div.card', empty('There are no ids to suggest', chosen ? 'This type has no objects' : 'This tenant has no objects', ', or none was found quickly. Type an id above. ',
      h('button.quiet', { onclick: restart }, 'Look again')));
  }
  return h('div.samples', groups.map(({ type, items }) => card(
    h('span.typed', { class: schema.hue(schema.vertices.includes(type) && type.name) }, type.name),
    !chosen && schema.vertices.includes(type) && h('a', { href: link('explore', { type: type.name }) }, 'More'),
    h('ul', items.map(({ id, name }) =>
      h('li', h('a', { href: link('explore', { id }), title: id }, h('span.strong', shorten(id, 60)), name && h('span.muted', shorten(name, 60)))))))));
}

function passOver(error) {
  if (error.name === 'TimeoutError' || error.code === 'forbidden') return [];
  throw error;
}

async function objects(tenant, type, limit, signal) {
  const found = await tenant.call('object_find', { type: type.name, limit, scan: true }, signal);
  return found.objects.map((object) => ({ id: object.id, name: nameOf(object) }));
}

/** ends serves a graph of associations alone, from the unfinished JSON at the start of an export. */
async function ends(tenant, type, signal) {
  const start = await tenant.peek('export_edges', { type: type.name }, signal);
  const ids = [...start.matchAll(/\{"from":("(?:[^"\\]|\\.)*"),"type":/g)].map(([, id]) => JSON.parse(id));
  return [...new Set(ids)].slice(0, 8).map((id) => ({ id }));
}
