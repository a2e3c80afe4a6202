// Reads the part of a lineage that is to be drawn.
import { memo } from '../core/async.js';

const mostNodes = 400;
const ways = {
  up: { direction: 'INPUT', near: 'toEntityId', far: 'fromEntityId' },
  down: { direction: 'OUTPUT', near: 'fromEntityId', far: 'toEntityId' },
};

/**
 * flowReader returns a function from walks {guid, way, depth} to {nodes, edges, cut}. A node has
 * more.up or more.down if the lineage may go on beyond it.
 */
export function flowReader(tenant, types, root) {
  // Reading one step further than is drawn tells which nodes can be expanded.
  const read = memo(({ guid, way, depth }, budget, directOnly) =>
    tenant.call('catalog_lineage', { ref: { guid }, direction: ways[way].direction, depth: depth + 1, budget, directOnly, includeDeleted: root.status === 'DELETED' }));

  return async (walks, budget, directOnly) => {
    const nodes = new Map([[root.guid, { header: root, more: {} }]]);
    const edges = new Map();
    const followed = { up: new Set(), down: new Set() };
    let cut = false;

    for (const walk of walks) {
      if (!nodes.has(walk.guid)) continue;
      const reply = await read(walk, budget, directOnly);
      const headers = new Map(Object.entries(reply.guidEntityMap));
      const { near, far } = ways[walk.way];
      const onward = Map.groupBy(reply.relations, (flow) => flow[near]);
      const levels = new Map([[walk.guid, 0]]);
      let reachedDepth = false;

      for (const [guid, level] of levels) {
        // A process and the data beyond it are one step.
        const next = guid !== walk.guid && types.kind(headers.get(guid).typeName) === 'process' ? level : level + 1;
        const flows = onward.get(guid) ?? [];
        if (next > walk.depth || (reply.cut && flows.length === 0 && !reachedDepth)) {
          reachedDepth ||= flows.length > 0;
          nodes.get(guid).more[walk.way] ||= flows.length > 0 || reply.cut;
          continue;
        }
        followed[walk.way].add(guid);
        for (const flow of flows) {
          if (!nodes.has(flow[far]) && nodes.size >= mostNodes) {
            cut = true;
            continue;
          }
          if (!nodes.has(flow[far])) nodes.set(flow[far], { header: headers.get(flow[far]), more: {} });
          if (!levels.has(flow[far])) levels.set(flow[far], next);
          edges.set(JSON.stringify([flow.fromEntityId, flow.toEntityId]), { from: flow.fromEntityId, to: flow.toEntityId, indirect: flow.indirect });
        }
      }
      // Relations come nearest first, so if one lay beyond the depth, none within it is missing.
      cut ||= reply.cut && !reachedDepth;
    }
    for (const way of ['up', 'down']) for (const guid of followed[way]) nodes.get(guid).more[way] = false;
    return { nodes, edges: [...edges.values()], cut };
  };
}
