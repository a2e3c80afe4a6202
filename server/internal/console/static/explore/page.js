// Explore: look up an id, and expand its neighbours.
import { memo } from '../core/async.js';
import { fill, h, setTitle } from '../core/dom.js';
import { plural, shorten } from '../core/format.js';
import { change, link, pageNumber, param, params, restart } from '../core/route.js';
import { readSchema } from '../core/schema.js';
import { icon } from '../ui/icons.js';
import { Region } from '../ui/region.js';
import { heading } from '../ui/widgets.js';
import { reader } from './lists.js';
import { mostExpanded, neighbourhood } from './neighbourhood.js';
import { Network } from './network.js';
import { panel } from './panel.js';
import { samples } from './samples.js';

export const explorePage = (tenant) => (param('id') ? graphPage(tenant, param('id')) : startPage(tenant));

function lookUp() {
  const input = h('input', { name: 'id', value: param('id'), required: true, placeholder: 'An id', 'aria-label': 'Id', autocomplete: 'off', spellcheck: 'false' });
  const submit = (event) => {
    event.preventDefault();
    const address = link('explore', { id: input.value });
    if (address === location.hash) restart();
    else location.assign(address);
  };
  return h('form.lookup', { role: 'search', onsubmit: submit }, h('div.field', icon('search'), input), h('button.primary', 'Look up'));
}

function startPage(tenant) {
  const region = new Region('some ids', tenant.signal);
  return {
    element: h('div.page', heading('Explore', 'Look up an id to see its properties, lists and neighbours, or start from one of these.'), lookUp(), region.element),
    update: () => region.show(param('type'), async (signal) => samples(tenant, await readSchema(tenant, signal), param('type'), signal)),
  };
}

function graphPage(tenant, root) {
  setTitle(shorten(root, 60), tenant.name);
  let schema;
  const prepare = memo(async () => reader(tenant, (schema = await readSchema(tenant))));
  const others = () => params('open').filter((id) => id !== root).slice(1 - mostExpanded);
  const closed = { list: '', cursor: '', page: '' };
  const expand = (id) => change({
    ...closed,
    at: id !== root && id,
    open: id === root || others().includes(id) ? others() : [...others(), id].slice(1 - mostExpanded),
  });
  const actions = (id) => id !== root && h('div.row',
    h('a.button', { href: link('explore', { id }) }, 'Start from here'),
    h('button', { onclick: () => change({ ...closed, at: '', open: others().filter((other) => other !== id) }) }, 'Collapse'));

  const network = new Network(tenant.signal, (type) => schema.hue(type), expand);
  const legend = h('div.legend');
  const caption = new Region('the graph', tenant.signal, h('div.caption'));
  const side = new Region('the id', tenant.signal, h('aside.card.panel', { 'aria-label': 'The selected id' }));

  function update() {
    const expanded = [root, ...others()];
    const selected = expanded.includes(param('at')) ? param('at') : root;
    const open = { id: selected, name: param('list'), cursor: param('cursor') };
    side.show([open, pageNumber()], async () => panel(await prepare(), schema, selected, actions(selected)));
    caption.show([expanded, open], async (signal) => {
      const graph = await neighbourhood(await prepare(), expanded, open);
      signal.throwIfAborted();
      network.draw(graph, selected);
      const types = [...new Set(graph.nodes.map((node) => node.type))].slice(0, 8);
      fill(legend, types.map((type) => h('span.typed', { class: schema.hue(type) }, shorten(type ?? 'no object', 30))));
      return h('p', { role: 'status' },
        h('span.strong', `${plural(graph.nodes.length, 'id')}, ${plural(graph.edges.length, 'association')}. `),
        graph.cut && 'Long lists show only their newest: open one to page through it. ',
        expanded.length < mostExpanded ? graph.edges.length > 0 && 'Click an id to expand it.' : 'Expanding another id collapses the earliest.');
    });
  }

  network.viewport.element.append(legend);
  return {
    element: h('div.explore', h('h1.unseen', 'Explore'), h('section.card.graph', h('header', lookUp()), network.viewport.element, caption.element), side.element),
    update,
  };
}
