// Live charts of a tenant's load on this server.
import { poll } from '../core/async.js';
import { fill, h } from '../core/dom.js';
import { bytes, compact, count, duration, figure, percent } from '../core/format.js';
import { change, choice } from '../core/route.js';
import { Outage } from '../ui/failure.js';
import { heading, segments, tile } from '../ui/widgets.js';
import { Chart, linear, logarithmic } from './chart.js';
import { between } from './rates.js';

const spans = [[60, '1 min'], [300, '5 min'], [900, '15 min']];
const longestGap = 5000;

export function loadPage(tenant) {
  const charts = [
    new Chart('Calls a second', [['reads', 'Reads', 'hue-0'], ['writes', 'Writes', 'hue-1']], compact, linear(4)),
    new Chart('Latency', [['p50', 'p50', 'hue-0'], ['p99', 'p99', 'hue-2']], duration, logarithmic(1e-4, 1e-2)),
    new Chart('Cache hit rate', [['hitRate', 'Hits', 'hue-0']], percent, linear(1)),
    new Chart('Queries and failures a second', [['queries', 'To MySQL', 'hue-1'], ['refused', 'Refused', 'hue-2'], ['errors', 'Errors', 'hue-3']], compact, linear(4)),
  ];
  const [tools, tiles, outage] = [h('div'), h('dl.tiles'), new Outage('the counters')];
  const points = [];
  let last;

  const seconds = () => choice('span', spans.map(([value]) => value));

  function update() {
    fill(tools, segments('Span', spans, seconds(), (span) => change({ span })));
    draw();
  }

  function draw() {
    fill(tiles, summary(points.at(-1), last));
    for (const chart of charts) chart.draw(points, last?.time ?? Date.now(), seconds());
  }

  poll(1000, tenant.signal, async (signal) => {
    const reading = await tenant.load(signal);
    // A point with no figures is a gap in the lines.
    if (last) points.push((reading.time - last.time <= longestGap && between(last, reading)) || { time: reading.time });
    if (points.length > spans.at(-1)[0]) points.shift();
    last = reading;
    outage.end();
    draw();
  }, (error) => outage.begin(error));

  const about = 'This tenant’s calls to this server, each second since you opened the page.';
  return { element: h('div.page', heading('Load', about, tools), outage.element, tiles, h('div.charts', charts.map((chart) => chart.element))), update };
}

function summary(point, reading) {
  const total = (field) => (reading ? `${count(reading[field])} in all` : 'waiting for the server');
  const rate = (n) => count(Math.round(n));
  return [
    tile('Reads a second', figure(point?.reads, rate), total('reads')),
    tile('Writes a second', figure(point?.writes, rate), total('writes')),
    tile('Hit rate', figure(point?.hitRate, percent), `${figure(reading?.cache_bytes, bytes)} in the cache`),
    tile('p99 latency', figure(point?.p99, duration), point?.p50 ? `p50 is ${duration(point.p50)}` : 'no calls in the last second'),
    tile('Log lag', figure(reading?.log_lag_seconds, duration), 'behind other servers’ writes'),
  ];
}
