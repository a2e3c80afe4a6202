// Draws a lineage from left to right.
import d3 from '../core/d3.js';
import { fill, h, svg } from '../core/dom.js';
import { shorten } from '../core/format.js';
import { link } from '../core/route.js';
import { Graph, layout } from '../lib/dagre.js';
import { icon } from '../ui/icons.js';
import { emblem, nameOf, placeOf, textOf } from './header.js';

const heights = { least: 190, most: 480 };

/** drawLineage calls expand(guid, way) when a node's plus is pressed. It keeps the node centre in view. */
export function drawLineage(viewport, { nodes, edges }, { types, root, centre, expand }) {
  const boxes = new Map([...nodes].map(([guid, node], i) => [guid, { key: `n${i}`, element: box(node, types, guid === root, expand) }]));
  fill(viewport.nodes, [...boxes.values()].map(({ element }) => element));

  const widestFan = d3.max(['from', 'to'], (end) => d3.max(d3.rollup(edges, (fan) => fan.length, (edge) => edge[end]).values()));
  // Dagre indexes plain objects by its keys, so it is not given guids, which users choose.
  const graph = new Graph().setGraph({ rankdir: 'LR', nodesep: 16, ranksep: Math.min(180, 44 + 4 * widestFan), edgesep: 12 });
  for (const one of boxes.values()) graph.setNode(one.key, Object.assign(one, { width: one.element.offsetWidth, height: one.element.offsetHeight }));
  for (const { from, to } of edges) graph.setEdge(boxes.get(from).key, boxes.get(to).key, {});
  layout(graph);

  for (const rank of d3.group(boxes.values(), (one) => one.x).values()) {
    const width = d3.max(rank, (one) => one.width) + 1;
    for (const one of rank) {
      one.width = width;
      Object.assign(one.element.style, { width: `${width}px`, translate: `${Math.round(one.x - width / 2)}px ${Math.round(one.y - one.height / 2)}px` });
    }
  }
  const paths = edges.map(({ from, to, indirect }) => {
    const [a, b] = [boxes.get(from), boxes.get(to)];
    return svg('path.edge.directed', { class: indirect && 'indirect', d: route(a, b, graph.edge(a.key, b.key).points) });
  });
  fill(viewport.edges, paths);
  for (const [guid, { element }] of boxes) {
    const light = (event) => edges.forEach(({ from, to }, i) => paths[i].classList.toggle('lit', /enter|in$/.test(event.type) && (from === guid || to === guid)));
    d3.select(element).on('pointerenter pointerleave focusin focusout', light);
  }
  viewport.element.style.height = `${Math.max(heights.least, Math.min(heights.most, graph.graph().height + 72))}px`;
  viewport.frame([...boxes.values()], boxes.get(centre) ?? boxes.get(root));
}

/** route leaves on the right and arrives on the left. An edge that closes a cycle goes as Dagre routed it. */
function route(from, to, points) {
  if (to.x <= from.x) return d3.line((p) => p.x, (p) => p.y).curve(d3.curveBasis)(points);
  const bends = points.length > 3 ? points.slice(2, -2) : [];
  const end = to.x - to.width / 2 - 1;
  return d3.line((p) => p.x, (p) => p.y).curve(d3.curveBumpX)([{ x: from.x + from.width / 2, y: from.y }, ...bends, { x: end - 8, y: to.y }, { x: end, y: to.y }]);
}

function box({ header, more }, types, isRoot, expand) {
  const kind = types.kind(header.typeName);
  const name = nameOf(header);
  const below = (kind === 'column' && placeOf(header)) || textOf(header, 'owner') || header.typeName;
  const tags = [...new Set(header.classifications?.map((c) => c.typeName))];
  const inherited = !header.classifications?.some((c) => c.entityGuid === header.guid);
  const plus = (way) => more[way] && h('button.grow', {
    class: way, 'data-key': header.guid, title: `Expand ${way}stream`, 'aria-label': `Expand ${way}stream of ${shorten(name, 80)}`, onclick: () => expand(header.guid, way),
  }, icon('plus'));
  return h('div.flow', { class: kind },
    h('a', { href: link('entity', { guid: header.guid }), 'data-key': header.guid, 'aria-current': isRoot && 'true', draggable: 'false', title: textOf(header, 'qualifiedName') },
      kind === 'process' ? [icon(kind), h('span.name', shorten(name, 26))] : [
        emblem(kind),
        h('span.lines', h('span.name', shorten(name, 28)), h('span.below', shorten(below, 30))),
        tags.length > 0 && h('span.tag', { title: tags.join(', '), class: inherited && 'inherited' }, shorten(tags[0], 13), tags.length > 1 && ` +${tags.length - 1}`),
      ]),
    plus('up'), plus('down'));
}
