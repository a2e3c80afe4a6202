// Chooses what to draw: a few of the newest associations of each expanded id.

export const mostExpanded = 12;
const mostLists = 12;
const aroundFirst = 20;
const aroundOthers = 12;

/**
 * neighbourhood gives {nodes, edges, cut}. open is the list {id, name, cursor} that the reader is
 * paging through, whose page is drawn in place of its newest.
 */
export async function neighbourhood(read, expanded, open) {
  const nodes = new Map(expanded.map((id) => [id, { id, expanded: true }]));
  const edges = new Map();
  let cut = false;
  for (const { id, lists, pages } of await Promise.all(expanded.map((id, i) => around(read, id, i === 0 ? aroundFirst : aroundOthers, open)))) {
    cut ||= lists.some((list, i) => list.count > (pages[i]?.assocs.length ?? 0));
    pages.forEach(({ assocs }, i) => {
      const { name, type, way } = lists[i];
      for (const { to: other } of assocs) {
        if (!nodes.has(other)) nodes.set(other, { id: other, parent: id });
        const [from, to] = way === 'out' || (way === 'both' && id < other) ? [id, other] : [other, id];
        const key = JSON.stringify([from, type, to]);
        edges.set(key, { from, to, type, directed: way !== 'both', lit: edges.get(key)?.lit || (open.id === id && open.name === name) });
      }
    });
  }
  const briefs = await read.describe([...nodes.keys()]);
  return { nodes: [...nodes.values()].map((node) => ({ ...node, ...briefs.get(node.id) })), edges: [...edges.values()], cut };
}

async function around(read, id, inAll, open) {
  const { lists } = await read.vertex(id);
  const pages = [...(await read.newest(id, lists.slice(0, mostLists), inAll))];
  const at = open.id === id ? lists.findIndex((list) => list.name === open.name) : -1;
  // The list itself reports a page that fails.
  if (at >= 0) await read.page(id, lists[at], open.cursor).then((page) => (pages[at] = page), () => {});
  return { id, lists, pages };
}
