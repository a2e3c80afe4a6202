import d3 from '../core/d3.js';
import { h, svg } from '../core/dom.js';
import { icon } from './icons.js';

const margin = 28;
// A drawing opens no smaller than this, so that its labels can be read.
const legible = 0.8;
const arrowKeys = new Map([['ArrowLeft', [1, 0]], ['ArrowRight', [-1, 0]], ['ArrowUp', [0, 1]], ['ArrowDown', [0, -1]]]);

export const motion = () => (matchMedia('(prefers-reduced-motion: reduce)').matches ? 0 : 350);

/** Viewport pans and zooms a drawing, whose nodes are HTML and whose edges are SVG. */
export class Viewport {
  edges = svg('g');
  nodes = h('div.nodes');
  #bounds;
  #centre;
  #zoom;

  /** On a page that scrolls, the wheel zooms only together with Ctrl. */
  constructor(label, signal, { wheel }) {
    const arrow = (id) => svg('marker', { id, viewBox: '0 0 8 8', refX: 7, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: 'userSpaceOnUse', orient: 'auto' },
      svg('path', { d: 'M0 .5 8 4 0 7.5Z' }));
    const stage = h('div.stage', svg('svg.edges', { 'aria-hidden': 'true' }, svg('defs', arrow('arrow'), arrow('arrow-lit')), this.edges), this.nodes);
    this.surface = h('div.surface', {
      role: 'group', 'aria-label': `${label}. The arrow keys move it.`, tabindex: 0,
      onkeydown: (event) => this.#pan(event), onfocusin: (event) => this.#reveal(event.target),
    }, stage);
    this.#zoom = d3.zoom().scaleExtent([0.05, 2.5]).clickDistance(4)
      .filter((event) => (event.type === 'wheel' ? wheel || event.ctrlKey : !event.button))
      .on('zoom', ({ transform: { x, y, k } }) => (stage.style.transform = `translate(${x}px, ${y}px) scale(${k})`));
    d3.select(this.surface).call(this.#zoom).on('dblclick.zoom', null);

    const tool = (name, text, onclick) => h('button', { 'aria-label': text, title: text, onclick }, icon(name));
    this.element = h('div.viewport', this.surface, h('div.zoom',
      tool('plus', 'Zoom in', () => this.#moving().call(this.#zoom.scaleBy, 1.3)),
      tool('minus', 'Zoom out', () => this.#moving().call(this.#zoom.scaleBy, 1 / 1.3)),
      tool('fit', 'Show it all', () => this.#fit(this.#moving(), 0))));

    const resized = new ResizeObserver(() => this.#fit(d3.select(this.surface).interrupt(), legible));
    resized.observe(this.surface);
    signal.addEventListener('abort', () => resized.disconnect());
  }

  get scale() {
    return d3.zoomTransform(this.surface).k;
  }

  /** frame shows boxes {x, y, width, height}, placed by their centres. If they do not fit, it shows those around centre. */
  frame(boxes, centre) {
    const selection = this.#bounds ? this.#moving() : d3.select(this.surface);
    const extent = (axis, size) => [d3.min(boxes, (b) => b[axis] - b[size] / 2), d3.max(boxes, (b) => b[axis] + b[size] / 2)];
    this.#bounds = { x: extent('x', 'width'), y: extent('y', 'height') };
    this.#centre = centre;
    this.#fit(selection, legible);
  }

  #moving() {
    return motion() ? d3.select(this.surface).transition().duration(motion()) : d3.select(this.surface);
  }

  #fit(selection, least) {
    const room = { x: this.surface.clientWidth, y: this.surface.clientHeight };
    if (!this.#bounds || !room.x) return;
    const fitting = (axis) => (room[axis] - 2 * margin) / (this.#bounds[axis][1] - this.#bounds[axis][0]);
    const k = Math.max(least, Math.min(1, fitting('x'), fitting('y')));
    const offset = (axis) => {
      const [low, high] = this.#bounds[axis];
      const reach = (room[axis] / 2 - margin) / k;
      const middle = high - low <= 2 * reach ? (low + high) / 2 : Math.max(low + reach, Math.min(high - reach, this.#centre[axis]));
      return Math.round(room[axis] / 2 - middle * k);
    };
    selection.call(this.#zoom.transform, d3.zoomIdentity.translate(offset('x'), offset('y')).scale(k));
  }

  #shift(x, y) {
    d3.select(this.surface).call(this.#zoom.translateBy, x / this.scale, y / this.scale);
  }

  #pan(event) {
    const way = arrowKeys.get(event.key);
    if (!way || event.altKey) return;
    event.preventDefault();
    this.#shift(way[0] * 60, way[1] * 60);
  }

  /** reveal brings a node that the keyboard has reached into view. */
  #reveal(target) {
    if (target === this.surface || !target.matches(':focus-visible')) return;
    const [node, view] = [target.getBoundingClientRect(), this.surface.getBoundingClientRect()];
    const gap = (low, high) => Math.max(0, view[low] - node[low] + margin) + Math.min(0, view[high] - node[high] - margin);
    this.#shift(gap('left', 'right'), gap('top', 'bottom'));
  }
}
