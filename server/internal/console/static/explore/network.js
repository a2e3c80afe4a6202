import d3 from '../core/d3.js';
import { fill, h, svg } from '../core/dom.js';
import { shorten } from '../core/format.js';
import { motion, Viewport } from '../ui/viewport.js';
import { curve, freeSpot, layout } from './geometry.js';

/** Network draws a neighbourhood and names the edges of its selected node. */
export class Network {
  #nodes = new Map();
  #edges = [];
  #shape;

  constructor(signal, hue, picked) {
    Object.assign(this, { hue, picked });
    this.viewport = new Viewport('The graph', signal, { wheel: true });
  }

  draw({ nodes, edges }, selected) {
    d3.select(this.viewport.nodes).interrupt();
    const old = this.#nodes;
    this.#nodes = new Map();
    for (const node of nodes) {
      const { x, y } = old.get(node.id) ?? this.#nodes.get(node.parent) ?? { x: 0, y: 0 };
      this.#nodes.set(node.id, Object.assign(node, { x, y, isNew: !old.has(node.id), element: this.#button(node, selected) }));
    }
    fill(this.viewport.nodes, nodes.map((node) => node.element));
    for (const node of nodes) Object.assign(node, { width: node.element.offsetWidth, height: node.element.offsetHeight });
    this.#connect(edges, selected);

    // Selecting another node moves nothing.
    const shape = JSON.stringify(edges.map(({ from, to }) => [from, to]).concat(nodes.length));
    if (shape === this.#shape) return this.#place();
    this.#shape = shape;
    const places = layout(nodes, edges);
    const paths = nodes.map((node, i) => d3.interpolateObject({ x: node.x, y: node.y }, { x: places[i].x, y: places[i].y }));
    const step = (t) => {
      nodes.forEach((node, i) => Object.assign(node, paths[i](t)));
      this.#place();
    };
    const animated = old.size > 0 && motion() > 0;
    step(animated ? 0 : 1);
    if (animated) d3.select(this.viewport.nodes).transition().duration(motion()).tween('layout', () => step).on('interrupt cancel', () => step(1));
    this.viewport.frame(places, places.find(({ id }) => id === selected));
  }

  #button(node, selected) {
    const about = [node.id, node.name, node.type ?? 'no object'].filter(Boolean).map((text) => shorten(text, 200)).join(', ');
    // A number or a generated id says little, so it gives way to the object's name.
    const label = (/^\d+$|^.{21}/s.test(node.id) && node.name) || node.id;
    const element = h('button.vertex.typed', {
      class: this.hue(node.type), title: about, 'aria-label': about, 'data-key': node.id,
      'aria-expanded': String(Boolean(node.expanded)), 'aria-current': node.id === selected && 'true',
      onclick: () => this.picked(node.id),
    }, h('bdi', shorten(label, 21)));
    d3.select(element).call(d3.drag().container(this.viewport.surface).clickDistance(4).on('drag', ({ dx, dy }) => {
      node.x += dx / this.viewport.scale;
      node.y += dy / this.viewport.scale;
      this.#place();
    }));
    return element;
  }

  #connect(edges, selected) {
    const isNear = (edge) => edge.from === selected || edge.to === selected;
    const pairs = d3.group(edges, ({ from, to }) => JSON.stringify([from, to].sort()));
    this.#edges = [...pairs.values()].flatMap((parallel) => parallel.map((edge, i) => ({
      from: this.#nodes.get(edge.from),
      to: this.#nodes.get(edge.to),
      bend: edge.from === edge.to ? i : (i - (parallel.length - 1) / 2) * (edge.from < edge.to ? 1 : -1),
      path: svg('path.edge', { class: [edge.directed && 'directed', edge.lit && 'lit', !isNear(edge) && 'far'].filter(Boolean).join(' ') }),
      label: isNear(edge) ? svg('text', { class: edge.lit && 'lit' }, shorten(edge.type, 21)) : null,
    })));
    fill(this.viewport.edges, this.#edges.map((edge) => edge.path), this.#edges.map((edge) => edge.label));
    for (const edge of this.#edges) edge.length = edge.label?.getComputedTextLength();
  }

  #place() {
    for (const { element, x, y, width, height } of this.#nodes.values()) {
      element.style.translate = `${Math.round(x - width / 2)}px ${Math.round(y - height / 2)}px`;
    }
    const taken = [...this.#nodes.values()];
    for (const { from, to, bend, path, label, length } of this.#edges) {
      const line = curve(from, to, bend);
      path.setAttribute('d', line.d);
      const spot = label && freeSpot(line, length, taken);
      label?.setAttribute('visibility', spot ? 'visible' : 'hidden');
      if (spot) label.setAttribute('transform', `translate(${spot.x} ${spot.y}) rotate(${(line.angle * 180) / Math.PI})`);
    }
  }
}
