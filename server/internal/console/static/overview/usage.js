// What a tenant uses, against its quotas.
import { h } from '../core/dom.js';
import { bytes, count, percent, time } from '../core/format.js';
import { fields } from '../ui/values.js';
import { card, meter } from '../ui/widgets.js';

export function usage(used) {
  const { quotas = {}, state, shards, databases, created } = used.tenant;
  const lookups = used.hits + used.misses;
  const facts = (pairs) => h('div.body.facts', fields(pairs));
  return h('div.stack',
    card('Usage and quotas', null,
      h('div.body.stack', gauge('Stored', used.stored_bytes, quotas.stored_bytes), gauge('In the cache', used.cache_bytes, quotas.cache_bytes)),
      facts([
        ['Reads a second', limit(quotas.reads_per_second)],
        ['Writes a second', limit(quotas.writes_per_second)],
        ['Connections', limit(quotas.connections)],
      ])),
    card('Since this server started', null, facts([
      ['Reads', count(used.reads)],
      ['Writes', count(used.writes)],
      ['Refused', count(used.refused)],
      ['Hit rate', lookups ? percent(used.hits / lookups) : '–'],
    ])),
    card('Tenant', null, facts([
      ['State', h('span.badge', { class: state === 'active' ? 'good' : 'warn' }, state)],
      ['Shards', count(shards)],
      ['Database', databases?.length ? databases.join('\n') : 'the server’s own'],
      ['Created', time(created)],
    ])));
}

const limit = (quota) => (quota ? `up to ${count(quota)}` : h('span.muted', 'no quota'));

const gauge = (label, used, quota) => h('div.gauge',
  h('span.muted', label),
  h('span', h('strong', bytes(used)), h('span.muted', quota ? ` of ${bytes(quota)}` : ', no quota')),
  quota ? meter(used / quota, { high: used > quota * 0.9 }) : null);
