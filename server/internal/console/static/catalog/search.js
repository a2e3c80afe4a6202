// Searching the catalogue.
import { memo } from '../core/async.js';
import { h } from '../core/dom.js';
import { count, plural, shorten } from '../core/format.js';
import { change, link, pageNumber, param } from '../core/route.js';
import { Filter } from '../ui/filter.js';
import { cursorPager } from '../ui/pager.js';
import { Region } from '../ui/region.js';
import { checkbox, empty, heading, select } from '../ui/widgets.js';
import { describe, emblem, entityLink, marks, placeOf, textOf } from './header.js';
import { readTypes } from './types.js';

const pageSize = 25;
const countTo = 1000;

export function searchPage(tenant) {
  let known = { entities: [], tags: [] };
  const types = memo(async () => {
    known = await readTypes(tenant);
    update();
    return known;
  });
  const text = new Filter('q', 'Search names and descriptions, or paste a qualified name', tenant.signal);
  const owner = new Filter('owner', 'Owner', tenant.signal, { plain: true });
  const label = new Filter('label', 'Label', tenant.signal, { plain: true });
  const choices = new Region('the filters', tenant.signal, h('div.row'));
  const results = new Region('the results', tenant.signal, h('div.card.results'));
  const set = (name) => (value) => change({ [name]: value, cursor: '', page: '' });

  function update() {
    for (const filter of [text, owner, label]) filter.update();
    choices.show([known, ...['type', 'tag', 'deleted'].map(param)], async () => {
      const options = (names) => names.map((name) => [name, name]);
      return [
        select('Type', [['', 'All types'], ...options(known.entities)], param('type'), set('type')),
        select('Tag', [['', 'Tagged or not'], ['*', 'Any tag'], ...options(known.tags)], param('tag'), set('tag')),
        checkbox('Deleted too', Boolean(param('deleted')), set('deleted')),
      ];
    });
    const search = {
      text: param('q'),
      types: param('type') ? [param('type')] : [],
      classification: param('tag'),
      label: param('label'),
      where: param('owner') ? { attribute: 'owner', operator: 'contains', value: param('owner') } : null,
      includeDeleted: Boolean(param('deleted')),
      attributes: ['comment', 'shortDescription'],
      cursor: param('cursor'),
      limit: pageSize,
      countTo: param('cursor') ? 0 : countTo,
    };
    results.show(search, async (signal) => listing(...(await Promise.all([tenant.call('catalog_search', search, signal), types()]))));
  }

  return {
    element: h('div.page', heading('Catalogue', 'Tables, columns and the processes between them.'),
      h('div.filters', { role: 'search' }, text.element, owner.element, label.element, choices.element), results.element),
    update,
  };
}

function listing({ entities, count: seen, exact, nextCursor }, types) {
  if (entities.length === 0 && !nextCursor && !param('cursor')) {
    return ['q', 'type', 'tag', 'label', 'owner'].some(param)
      ? empty('Nothing matches', 'Each word must start a word of a name or a description. ', h('a', { href: link('catalog') }, 'Clear the search'), '.')
      : empty('The catalogue is empty', 'Fill it with ', h('code', 'taograph import'), ', from OpenLineage, Atlas or dbt files.');
  }
  const total = exact ? plural(seen, 'match', 'matches') : `At least ${count(seen)} matches`;
  return [
    h('header', h('h2', { role: 'status' }, param('cursor') ? `Page ${count(pageNumber())}` : total)),
    entities.length === 0 && empty('No matches in this part of the catalogue', nextCursor ? 'The search stopped at its limit. Next goes on with it.' : 'That was the last part.'),
    h('ul', entities.map((header) => result(header, types.kind(header.typeName)))),
    cursorPager(`Page ${count(pageNumber())}`, nextCursor),
  ];
}

const result = (header, kind) => h('li', emblem(kind),
  h('div.what',
    h('div.row', entityLink(header), kind === 'column' && placeOf(header) && h('span.muted', `in ${shorten(placeOf(header), 80)}`), marks(header)),
    h('p.muted', shorten(describe(header), 240))),
  h('div.whose.small.muted', h('div', header.typeName), h('div', shorten(textOf(header, 'owner'), 40))));
