// Shows users' JSON, which may be a megabyte long.
import { h } from '../core/dom.js';
import { count, shorten } from '../core/format.js';
import { Exact } from '../core/json.js';
import { capped } from './widgets.js';

/** fields shows pairs of a name and a JSON value or an element. */
export const fields = (pairs) =>
  capped(pairs, 40, (some) => h('dl.fields', some.map(([name, content]) => [h('dt', { title: name }, shorten(name, 80)), h('dd', value(content))])));

function value(content) {
  if (content instanceof Node) return content;
  if (typeof content === 'string' && content !== '') return clipped('span.text', content);
  const nested = content !== null && typeof content === 'object' && !(content instanceof Exact);
  const line = JSON.stringify(content);
  return nested && line.length > 32 ? clipped('pre', JSON.stringify(content, null, 2)) : clipped('code.literal', line);
}

/** clipped shows the start of a long text, and the rest on request. */
export function clipped(spec, text, mostLetters = 400) {
  if (text.length <= mostLetters) return h(spec, text);
  const element = h(spec, text.slice(0, mostLetters).toWellFormed(), '… ',
    h('button.quiet', { onclick: () => element.replaceChildren(text) }, `Show all ${count(text.length)} characters`));
  return element;
}
