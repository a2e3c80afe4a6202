// The lineage of a table, a column or a process, with its controls.
import { fill, h } from '../core/dom.js';
import { plural } from '../core/format.js';
import { change, choice, param, params } from '../core/route.js';
import { Region } from '../ui/region.js';
import { Viewport } from '../ui/viewport.js';
import { card, checkbox, notice, segments, select } from '../ui/widgets.js';
import { drawLineage } from './diagram.js';
import { flowReader } from './flows.js';

const sides = [['up', 'Upstream'], ['', 'Both'], ['down', 'Downstream']];
const depths = [2, 1, 3, 5, 10];
const budgets = [40, 100, 200];
const mostExpanded = 30;

export function lineageCard(tenant, types, entity) {
  const isColumn = types.kind(entity.typeName) === 'column';
  const read = flowReader(tenant, types, entity);
  const viewport = new Viewport('The lineage, from left to right', tenant.signal, { wheel: false });
  const tools = h('div.row');
  const caption = new Region('the lineage', tenant.signal, h('div.caption'));
  const element = card(isColumn ? 'Column lineage' : 'Lineage', tools, viewport.element, caption.element);
  element.classList.add('lineage');
  // Each is up:GUID or down:GUID.
  const expanded = () => params('expand').filter((step) => /^(up|down):./s.test(step)).slice(0, mostExpanded);
  const expand = (guid, way) => change({ expand: [...expanded(), `${way}:${guid}`] });

  function update() {
    const [side, depth, budget, direct] = [choice('side', ['', 'up', 'down']), choice('depth', depths), choice('budget', budgets), Boolean(param('direct'))];
    fill(tools,
      expanded().length > 0 && h('button.quiet', { onclick: () => change({ expand: '' }) }, 'Collapse'),
      isColumn && checkbox('Direct only', direct, (direct) => change({ direct })),
      segments('Direction', sides, side, (side) => change({ side, expand: '' })),
      select('Depth', depths.toSorted((a, b) => a - b).map((n) => [n, plural(n, 'step')]), depth, (depth) => change({ depth, expand: '' })));
    const walks = [
      ...(side ? [side] : ['up', 'down']).map((way) => ({ guid: entity.guid, way, depth })),
      ...expanded().map((step) => ({ guid: step.slice(step.indexOf(':') + 1), way: step.split(':')[0], depth: 1 })),
    ];
    caption.show([walks, budget, direct], async (signal) => {
      const graph = await read(walks, budget, direct);
      signal.throwIfAborted();
      viewport.element.hidden = graph.edges.length === 0;
      if (graph.edges.length === 0) return h('p', `No lineage is recorded ${side ? `${side}stream of` : 'for'} this entity.`);
      drawLineage(viewport, graph, { types, root: entity.guid, centre: walks.at(-1).guid, expand });
      const larger = budgets.find((n) => n > budget);
      return [
        graph.cut && notice('This lineage is cut: only the nearest part is drawn. ',
          larger ? h('button.quiet', { 'data-key': 'more', onclick: () => change({ budget: larger }) }, 'Draw more') : 'Open an entity to go on from there, or list a relationship below.'),
        expanded().length === mostExpanded && notice('No more can be expanded here. Open an entity to go on from there.'),
        h('p', { role: 'status' }, h('span.strong', `${plural(graph.nodes.size, 'entity', 'entities')}. `), 'Data flows from left to right. Drag to move the drawing. ',
          graph.edges.some((edge) => edge.indirect) && 'A dashed line only joins, filters, groups or sorts. ',
          !isColumn && 'Open a column for its own lineage.'),
      ];
    });
  }

  return { element, update };
}
