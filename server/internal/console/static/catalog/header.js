// The parts of an entity in brief, wherever it is listed.
import { h } from '../core/dom.js';
import { shorten } from '../core/format.js';
import { link } from '../core/route.js';
import { icon } from '../ui/icons.js';

const mostMarks = 6;

/** textOf is the first of these attributes that is set. A type may declare one as anything. */
export function textOf({ attributes = {} }, ...names) {
  const value = names.map((name) => attributes[name]).find(Boolean) ?? '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export const nameOf = (header) => header.displayText || textOf(header, 'name', 'qualifiedName') || header.guid;

export const describe = (header) => textOf(header, 'userDescription', 'description', 'comment', 'shortDescription');

/** placeOf is the table of a column, going by its qualified name. */
export function placeOf(header) {
  const qualified = textOf(header, 'qualifiedName');
  const at = qualified.toLowerCase().lastIndexOf(`.${nameOf(header).toLowerCase()}@`);
  return at > 0 ? qualified.slice(0, at) : '';
}

export const entityLink = (header, text = nameOf(header)) => h('a', { href: link('entity', { guid: header.guid }) }, shorten(text, 120));

export const emblem = (kind) => h('span.emblem', { class: kind }, icon(kind));

export const tag = (name, inherited) => h('a.tag', {
  href: link('catalog', { tag: name }),
  class: inherited && 'inherited',
  title: inherited ? 'Inherited from another entity' : 'Put on this entity',
}, name);

/** marks are an entity's status, tags, terms and labels. */
export function marks({ guid, status, classifications = [], meanings = [], labels = [] }) {
  const own = new Set(classifications.filter((c) => c.entityGuid === guid).map((c) => c.typeName));
  const all = [
    status === 'DELETED' ? h('span.badge.bad', 'deleted') : [],
    [...new Set(classifications.map((c) => c.typeName))].map((name) => tag(name, !own.has(name))),
    meanings.map((term) => h('a.term', { href: link('entity', { guid: term.termGuid }), title: 'A glossary term' }, icon('term'), shorten(term.displayText, 40))),
    labels.map((label) => h('a.chip', { href: link('catalog', { label }), title: 'A label' }, label)),
  ].flat();
  return h('span.chips', all.slice(0, mostMarks), all.length > mostMarks && h('span.muted.small', `+${all.length - mostMarks}`));
}
