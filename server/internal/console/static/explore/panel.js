// Beside the graph: the selected id's properties, and its lists with their counts.
import { h } from '../core/dom.js';
import { count, shorten, time } from '../core/format.js';
import { change, link, param } from '../core/route.js';
import { failure } from '../ui/failure.js';
import { icon } from '../ui/icons.js';
import { cursorPager, span } from '../ui/pager.js';
import { clipped, fields } from '../ui/values.js';
import { capped } from '../ui/widgets.js';
import { mostNameless, pageSize } from './lists.js';

export async function panel(read, schema, id, actions) {
  const { object, lists } = await read.vertex(id);
  const open = lists.find((list) => list.name === param('list'));
  const page = open && await read.page(id, open, param('cursor')).then((page) => rows(open, page), (error) => [
    failure('the list', error),
    h('button.quiet.more', { onclick: () => change({ cursor: '', page: '', list: param('cursor') && open.name }) }, param('cursor') ? 'Go to its start' : 'Close it'),
  ]);
  const props = Object.entries(object?.props ?? {});
  const step = Math.max(50, lists.indexOf(open) + 1);
  return [
    h('div.subject',
      h('div.row.small', h('span.typed', { class: schema.hue(object?.type) }, object?.type ?? 'no object'), object && h('span.muted', `version ${object.version}`)),
      h('h2', clipped('span.text', id, 100)),
      actions),
    h('section', h('h3', 'Properties'), h('div.body', props.length > 0 ? fields(props) : h('p.muted', absence(object, lists)))),
    h('section', h('h3', 'Lists'), lists.length > 0
      ? capped(lists, step, (some) => some.map((list) => [toggle(list, list === open), list === open && h('div.assocs', page)]).flat().filter(Boolean))
      : h('p.body.muted', 'It has no associations.')),
  ];
}

function absence(object, lists) {
  if (object) return 'It has none.';
  return lists.length > 0 ? 'No object has this id. Associations need none.' : 'Nothing is stored under this id, or it is hidden. Ids are matched exactly, with their case and spaces.';
}

const isCapped = (list) => list.nameless && list.count >= mostNameless;

const toggle = (list, isOpen) =>
  h('button.list', { 'aria-expanded': String(isOpen), 'data-key': `list ${list.name}`, onclick: () => change({ list: !isOpen && list.name, cursor: '', page: '' }) },
    icon(list.way), h('span.name', list.name), h('span.count', count(list.count), isCapped(list) && '+'), icon('chevron'));

function rows(list, { assocs, next }) {
  const row = ({ to, time: when, key, props = {} }) => h('li',
    h('a', { href: link('explore', { id: to }), title: to }, shorten(to, 60)),
    when && h('time', { datetime: when, title: when }, time(when)),
    key && h('div.props', h('span.muted', 'key '), key),
    Object.keys(props).length > 0 && h('div.props', clipped('code', JSON.stringify(props))));
  return [
    h('ul', assocs.map(row)),
    isCapped(list) && h('p.body.small.muted', `These are the newest ${mostNameless}. Only a type with an inverse can be counted and paged from this end.`),
    cursorPager(span(pageSize, assocs.length, list.count), next),
  ];
}
