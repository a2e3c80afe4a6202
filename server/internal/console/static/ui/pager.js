import { h } from '../core/dom.js';
import { count } from '../core/format.js';
import { change, pageNumber, param } from '../core/route.js';

// aria-disabled, since a disabled button would drop the focus on the last page.
const button = (text, values) =>
  h('button', { 'data-key': text, 'aria-disabled': String(!values), onclick: () => values && change(values) }, text);

const pager = (summary, ...buttons) => h('nav.pager', { 'aria-label': 'Pages' }, h('span', { role: 'status' }, summary), h('div.row', buttons));

/** span says which rows of so many a page holds. */
export function span(size, shown, total) {
  const first = (pageNumber() - 1) * size + 1;
  return shown ? `${count(first)}–${count(first + shown - 1)} of ${count(total)}` : `None of ${count(total)} on this page`;
}

export function offsetPager(size, shown, total) {
  const page = pageNumber();
  const last = Math.ceil(total / size);
  if (page === 1 && last <= 1) return null;
  return pager(span(size, shown, total),
    last > 2 && button('First', page > 1 && { page: '' }),
    button('Previous', page > 1 && { page: Math.min(page - 1, last) }),
    button('Next', page < last && { page: page + 1 }),
    last > 2 && button('Last', page < last && { page: last }));
}

// A cursor leads only forwards, so the way back is remembered. One from a shared link has none.
const before = new Map();

export function cursorPager(summary, next) {
  const [cursor, page] = [param('cursor'), pageNumber()];
  if (!cursor && !next) return null;
  if (next) before.set(next, cursor);
  return pager(summary,
    cursor && !before.has(cursor)
      ? button('First', { cursor: '', page: '' })
      : button('Previous', cursor && { cursor: before.get(cursor), page: page > 2 && page - 1 }),
    button('Next', next && { cursor: next, page: page + 1 }));
}
