// A table's columns, or any other long relationship, a page at a time.
import { memo } from '../core/async.js';
import { fill, h } from '../core/dom.js';
import { count, shorten } from '../core/format.js';
import { change, pageNumber, param } from '../core/route.js';
import { Filter } from '../ui/filter.js';
import { offsetPager } from '../ui/pager.js';
import { Region } from '../ui/region.js';
import { card, empty, notice, table } from '../ui/widgets.js';
import { describe, entityLink, marks, nameOf, placeOf, textOf } from './header.js';

const pageSize = 50;
// The server cannot filter a relationship, so a filter reads it in parts, once, and only so far.
const partSize = 1000;
const mostFiltered = 20_000;

/** inWords turns inputToProcesses into "Input to processes". */
export const inWords = (name) => name.replace(/([a-z])([A-Z])/g, '$1 $2').replaceAll('_', ' ').toLowerCase().replace(/^./, (first) => first.toUpperCase());

const typeOf = (header) => textOf(header, 'type', 'data_type') || header.typeName;

export function relatedCard(tenant, types, entity, relations) {
  const lists = relations.filter((relation) => relation.many);
  const usual = lists.find(({ name }) => name === 'columns') ?? lists.reduce((a, b) => (b.total > a.total ? b : a));
  const title = h('span');
  const filter = new Filter('filter', 'Filter by name, type or tag', tenant.signal);
  const rows = new Region('the list', tenant.signal);
  const element = card(title, filter.element, rows.element);
  element.classList.add('related');

  const read = async (attribute, offset, limit, signal) => {
    const attributes = ['type', 'data_type', 'comment', 'shortDescription'];
    const { headers, total } = await tenant.call('catalog_related', { ref: { guid: entity.guid }, attribute, offset, limit, attributes }, signal);
    return { headers, total };
  };
  const part = memo((attribute, offset) => read(attribute, offset, partSize));

  async function filtered(list, text, offset, signal) {
    const words = text.toLowerCase().split(/\s+/);
    const matches = [];
    for (let at = 0; at < Math.min(list.total, mostFiltered); at += partSize) {
      const { headers } = await part(list.name, at);
      signal.throwIfAborted();
      matches.push(...headers.filter((header) => {
        const all = [nameOf(header), typeOf(header), describe(header), header.classificationNames, header.meaningNames, header.labels].join(' ').toLowerCase();
        return words.every((word) => all.includes(word));
      }));
    }
    return { headers: matches.slice(offset, offset + pageSize), total: matches.length };
  }

  function update() {
    const list = lists.find(({ name }) => name === param('list')) ?? usual;
    const [text, offset] = [param('filter').trim(), (pageNumber() - 1) * pageSize];
    filter.update();
    fill(title, inWords(list.name), h('span.count', count(list.total)));
    rows.show([list.name, text, offset], async (signal) => {
      const { headers, total } = await (text ? filtered(list, text, offset, signal) : read(list.name, offset, pageSize, signal));
      const row = (header) => [
        [entityLink(header), list.name !== 'columns' && types.kind(header.typeName) === 'column' && h('div.small.muted', shorten(placeOf(header), 80))],
        h('code.muted', shorten(typeOf(header), 60)),
        marks(header),
        h('span.muted', shorten(describe(header), 200)),
      ];
      return [
        text && list.total > mostFiltered && notice(`The filter looks at the first ${count(mostFiltered)} only. Search the catalogue for the rest.`),
        total > 0 ? table([['Name', 'strong'], ['Type'], ['Tags'], ['Description']], headers.map(row)) : empty('Nothing matches', 'Try a shorter filter.'),
        offsetPager(pageSize, headers.length, total),
      ];
    });
  }

  function open(list) {
    change({ list, page: '', filter: '' });
    filter.input.focus();
  }

  return { element, update, open };
}
