import d3 from '../core/d3.js';
import { fill, h, svg } from '../core/dom.js';
import { card } from '../ui/widgets.js';

const height = 200;
const margin = { top: 12, right: 16, bottom: 26, left: 62 };
const floor = height - margin.bottom;
const clock = d3.timeFormat('%H:%M:%S');

/** linear makes an axis from 0 to at least least. */
export const linear = (least) => (values) => {
  const scale = d3.scaleLinear().domain([0, d3.max([least, ...values])]).nice(4);
  return { scale, ticks: scale.ticks(4) };
};

/** logarithmic makes an axis that covers at least these bounds, on which one spike does not flatten the rest. */
export const logarithmic = (...bounds) => (values) => {
  const [low, high] = d3.extent([...bounds, ...values], Math.log10);
  const ticks = d3.range(Math.floor(low), Math.ceil(high) + 1).map((power) => Number(`1e${power}`));
  return { scale: d3.scaleLog().domain(d3.extent(ticks)), ticks };
};

/** Chart draws series [field, name, hue] of the points of the last seconds. Its legend reads the point under the pointer. */
export class Chart {
  #legend = h('div.legend');
  #plot = svg('svg.chart', { height, role: 'img' });
  #pointer;
  #data;

  /** axis is linear or logarithmic. */
  constructor(title, series, format, axis) {
    Object.assign(this, { title, series, format, axis });
    this.element = card(title, this.#legend, this.#plot);
    d3.select(this.#plot).on('pointermove pointerleave', (event) => {
      this.#pointer = event.type === 'pointermove' ? d3.pointer(event)[0] : undefined;
      if (this.#data) this.draw(...this.#data);
    });
  }

  draw(points, now, seconds) {
    this.#data = [points, now, seconds];
    const width = this.#plot.clientWidth;
    const x = d3.scaleTime([now - seconds * 1000, now], [margin.left, width - margin.right]);
    const shown = points.filter((point) => point.time >= x.domain()[0]);
    const values = this.series.flatMap(([field]) => shown.map((point) => point[field])).filter(Number.isFinite);
    const { scale, ticks } = this.axis(values);
    const y = scale.range([floor, margin.top]);
    const picked = this.#pointer && d3.least(shown, (point) => Math.abs(x(point.time) - this.#pointer));

    const plot = ([field, , hue]) => {
      const area = d3.area((point) => x(point.time), floor, (point) => y(point[field])).defined((point) => Number.isFinite(point[field]));
      return svg('g', { class: hue },
        svg('path.area', { d: area(shown) }),
        svg('path.line', { d: area.lineY1()(shown) }),
        Number.isFinite(picked?.[field]) && svg('circle', { cx: x(picked.time), cy: y(picked[field]), r: 3.5 }));
    };
    fill(this.#plot,
      ticks.map((tick) => [
        svg('line.grid', { x1: margin.left, x2: width - margin.right, y1: y(tick), y2: y(tick) }),
        svg('text', { x: margin.left - 10, y: y(tick) + 4, 'text-anchor': 'end' }, this.format(tick)),
      ]),
      x.ticks(Math.max(2, width / 130)).filter((tick) => x(tick) < width - 28)
        .map((tick) => svg('text', { x: x(tick), y: height - 6, 'text-anchor': 'middle' }, clock(tick))),
      picked && svg('line.cursor', { x1: x(picked.time), x2: x(picked.time), y1: margin.top, y2: floor }),
      this.series.toReversed().map(plot));

    const reading = (field, point) => (Number.isFinite(point?.[field]) ? this.format(point[field]) : '–');
    fill(this.#legend, picked && h('span.muted', clock(picked.time)),
      this.series.map(([field, name, hue]) => h('span.typed', { class: hue }, name, h('strong', reading(field, picked || shown.at(-1))))));
    this.#plot.setAttribute('aria-label', `${this.title}: at most ${this.format(d3.max(values) ?? 0)} in the last ${seconds} seconds`);
  }
}
