// Where the nodes, edges and labels of a neighbourhood go. A box is {x, y, width, height}, placed by its centre.
import d3 from '../core/d3.js';

// Nodes are wide and low, so the layout is made with circles and then flattened by this much.
const flatten = 0.7;

/** layout returns a box for each node. A new node starts on a ring around its parent, and the others where they were. */
export function layout(nodes, edges) {
  const boxes = new Map();
  const children = d3.group(nodes.filter((node) => node.isNew), (node) => node.parent);
  for (const node of nodes) {
    const { id, width, height, expanded, isNew, parent } = node;
    const centre = (isNew && boxes.get(parent)) || { x: node.x, y: node.y / flatten };
    const ring = isNew ? children.get(parent) : [node];
    const [radius, turn] = [ring.length > 1 || (isNew && parent) ? 220 : 0, (2 * Math.PI * ring.indexOf(node)) / ring.length];
    boxes.set(id, { id, width, height, expanded, x: centre.x + radius * Math.cos(turn), y: centre.y + radius * Math.sin(turn) });
  }
  const links = edges.filter(({ from, to }) => from !== to).map(({ from, to }) => ({ source: from, target: to }));
  const length = ({ source, target }) => (source.expanded && target.expanded ? 300 : 130) + (source.width + target.width) / 2;
  d3.forceSimulation([...boxes.values()])
    .force('link', d3.forceLink(links).id((box) => box.id).distance(length))
    .force('charge', d3.forceManyBody().strength((box) => (box.expanded ? -2400 : -800)))
    .force('collide', d3.forceCollide((box) => box.width / 2 + 10).iterations(2))
    .force('x', d3.forceX().strength(0.035))
    .force('y', d3.forceY().strength(0.04))
    .stop()
    .tick(300);
  return [...boxes.values()].map((box) => ({ ...box, y: box.y * flatten }));
}

/** border is where the line from a box's centre towards a point leaves its rounded outline. */
function border(box, towards) {
  const angle = Math.atan2(towards.y - box.y, towards.x - box.x);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const [radius, straight] = [box.height / 2 + 3, (box.width - box.height) / 2];
  const toSide = radius / Math.abs(sin);
  const reach = toSide * Math.abs(cos) <= straight ? toSide : straight * Math.abs(cos) + Math.sqrt(radius ** 2 - (straight * sin) ** 2);
  return { x: box.x + reach * cos, y: box.y + reach * sin };
}

/** curve gives an edge's path d, its point at(t) and the angle of its label. bend parts parallel edges. */
export function curve(from, to, bend) {
  if (from === to) return loop(from, bend);
  const angle = Math.atan2(to.y - from.y, to.x - from.x);
  const via = { x: (from.x + to.x) / 2 - Math.sin(angle) * bend * 34, y: (from.y + to.y) / 2 + Math.cos(angle) * bend * 34 };
  const [a, b] = [border(from, via), border(to, via)];
  const along = (axis, t) => (1 - t) ** 2 * a[axis] + 2 * t * (1 - t) * via[axis] + t ** 2 * b[axis];
  return {
    d: `M${a.x} ${a.y}Q${via.x} ${via.y} ${b.x} ${b.y}`,
    at: (t) => ({ x: along('x', t), y: along('y', t) }),
    angle: ((angle + 1.5 * Math.PI) % Math.PI) - Math.PI / 2, // never upside down
  };
}

function loop({ x, y, height }, nth) {
  const [top, rise] = [y - height / 2 - 2, 44 + 22 * nth];
  return { d: `M${x - 10} ${top}C${x - 40} ${top - rise} ${x + 40} ${top - rise} ${x + 10} ${top}`, at: () => ({ x, y: top - rise * 0.75 }), angle: 0 };
}

/** freeSpot finds a place on a curve where a label covers none of the boxes taken, and takes it. */
export function freeSpot({ at, angle }, length, taken) {
  for (const t of [0.5, 0.62, 0.38, 0.72, 0.28]) {
    const { x, y } = at(t);
    const parts = d3.range(5 - length / 2, length / 2, 9).map((d) => ({ x: x + d * Math.cos(angle), y: y + d * Math.sin(angle), width: 10, height: 10 }));
    if (parts.some((part) => taken.some((box) => overlap(part, box)))) continue;
    taken.push(...parts);
    return { x, y };
  }
  return null;
}

const overlap = (a, b) => Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;
