// The figures of all nodes together, and a table for each cluster.
import { h } from '../core/dom.js';
import { bytes, count, duration, figure, percent, plural, time } from '../core/format.js';
import { card, table, tile } from '../ui/widgets.js';
import { answered, hitRate, total } from './rates.js';

const tones = new Map([['serving', 'good'], ['draining', 'busy'], ['adrift', 'warn'], ['unreachable', 'bad']]);
const rate = (n) => figure(Math.round(n), count);

export function summary(nodes, problems) {
  const [rates, caches] = [total(nodes), nodes.filter(answered)];
  const serving = nodes.filter((node) => node.state === 'serving').length;
  return [
    tile('Nodes serving', `${count(serving)} of ${count(nodes.length)}`, problems.length > 0 ? plural(problems.length, 'problem') : 'no problems'),
    tile('Reads a second', rate(rates?.reads), `${rate(rates?.queries)} queries a second to MySQL`),
    tile('Writes a second', rate(rates?.writes), 'through each tenant’s leader'),
    tile('Hit rate', figure(hitRate(rates), percent), `${bytes(caches.reduce((sum, node) => sum + node.cache_bytes, 0))} in the caches`),
    tile('Log lag', figure(Math.max(...caches.map((node) => node.log_lag_seconds)), duration), 'of the node furthest behind'),
  ];
}

const common = [['Node', 'address'], ['State', 'tight'], ['Started', 'tight']];
const figures = ['Leads', 'Follows', 'Reads/s', 'Writes/s', 'Queries/s', 'Hit rate', 'Cache', 'Log lag'].map((text) => [text, 'number']);

export function nodeCards(nodes, self) {
  const identity = (node) => [
    [h('code', node.addr), node.addr === self && [' ', h('span.chip', 'this one')]],
    h('span.badge', { class: tones.get(node.state) }, node.state),
    time(node.started),
  ];
  const clusters = Map.groupBy(nodes.filter((node) => node.role === 'cache'), (node) => node.cluster);
  const routers = nodes.filter((node) => node.role === 'router');
  return [
    [...clusters.keys()].sort().map((name) => nodeCard(`Cache nodes of ${name}`, 'Leads and Follows count shards',
      [...common, ...figures], clusters.get(name).map((node) => [...identity(node), ...work(node)]))),
    routers.length > 0 && nodeCard('Routers', 'They hold no shard', common, routers.map(identity)),
  ];
}

const nodeCard = (title, note, headings, rows) =>
  card([title, h('span.count', count(rows.length))], h('span.small.muted', note), h('div.members', table(headings, rows)));

const work = (node) => [
  count(node.leads),
  count(node.follows),
  rate(node.rates?.reads),
  rate(node.rates?.writes),
  rate(node.rates?.queries),
  figure(hitRate(node.rates), percent),
  figure(answered(node) && node.cache_bytes, bytes),
  figure(answered(node) && node.log_lag_seconds, duration),
];
