// The small parts that pages are made of.
import { h } from '../core/dom.js';
import { count } from '../core/format.js';

export const heading = (title, about, ...tools) =>
  h('div.heading', h('div', h('h1', title), about && h('p', about)), h('div.row', tools));

export const card = (title, tools, ...body) =>
  h('section.card', h('header', h('h2', title), tools && h('div.row', tools)), body);

export const tile = (label, value, note) => h('div.tile', h('dt', label), h('dd.value', value), h('dd.note', note));

/** meter is a bar that is filled by a share. It only repeats figures that are beside it. */
export function meter(share, { high = false } = {}) {
  const bar = h('div');
  bar.style.width = `${Math.min(1, share) * 100}%`;
  return h('div.meter', { class: high && 'high' }, bar);
}

export const loading = (text) => h('p.loading', { role: 'status' }, text);

export const empty = (title, ...advice) => h('div.empty', h('strong', title), h('p', advice));

export const notice = (...content) => h('div.notice', { role: 'status' }, content);

/** table takes headings as [text, class], and rows as arrays of the cells' contents. */
export function table(headings, rows) {
  return h('div.scrolls', h('table',
    h('thead', h('tr', headings.map(([text, kind]) => h('th', { scope: 'col', class: kind }, text)))),
    h('tbody', rows.map((cells) => h('tr', cells.map((cell, i) => h('td', { class: headings[i][1] }, cell)))))));
}

/** capped renders the first items, and as many again each time that the reader asks. */
export function capped(items, step, render) {
  const element = h('div');
  const show = (n) => {
    const more = h('button.quiet.more', { onclick: () => show(n + step)?.focus({ preventScroll: true }) }, `Show more (${count(items.length - n)} left)`);
    element.replaceChildren(...[render(items.slice(0, n)), items.length > n ? more : []].flat());
    return more;
  };
  show(step);
  return element;
}

/** select takes options as [value, text]. */
export function select(label, options, value, changed) {
  const element = h('select', { 'aria-label': label, 'data-key': label, onchange: () => changed(element.value) },
    options.map(([value, text]) => h('option', { value: String(value) }, text)));
  element.value = value;
  return element;
}

/** segments is a row of buttons of which one is pressed. It takes options as [value, text]. */
export const segments = (label, options, value, changed) =>
  h('div.segments', { role: 'group', 'aria-label': label }, options.map(([option, text]) =>
    h('button', { 'aria-pressed': String(option === value), 'data-key': `${label} ${text}`, onclick: () => changed(option) }, text)));

export const checkbox = (label, checked, changed) =>
  h('label.check', h('input', { type: 'checkbox', checked, 'data-key': label, onchange: (event) => changed(event.target.checked) }), label);
