// Reads an id's object and lists. No request grows with the length of a list.
import { memo } from '../core/async.js';
import { isCatalogs } from '../core/schema.js';

export const pageSize = 12;
const mostCalls = 5000;
// The incoming edges of a type with no inverse have no count and no cursor. A traversal gets the newest.
export const mostNameless = 50;

/** listsOf gives the lists {name, type, way, nameless?} that an id may have. */
function listsOf(edgeTypes) {
  return edgeTypes.flatMap(({ name: type, inverse, symmetric, one_way: oneWay }) => {
    if (symmetric) return { name: type, type, way: 'both' };
    const back = inverse ? { name: inverse, type, way: 'in' } : { name: `${type} (incoming)`, type, way: 'in', nameless: true };
    return [{ name: type, type, way: 'out' }, oneWay ? [] : back].flat();
  });
}

/** reader keeps what it reads for as long as the page is open. */
export function reader(tenant, schema) {
  const incoming = (id, list, newest) => ({ traverse: { start: [id], steps: [{ in: [list.type], newest }] } });
  const range = (id, list, limit, cursor) =>
    (list.nameless ? incoming(id, list, limit) : { assoc_range: { from: id, type: list.name, limit, cursor } });
  const asPage = (result) => ({ assocs: result.assocs ?? (result.ids ?? []).map((to) => ({ to })), next: result.next_cursor });

  /** vertex gives {id, object, lists}, with the lists that are not empty and their counts. */
  const vertex = memo(async (id) => {
    const [found] = await tenant.batch([{ object_get: { id } }]);
    const lists = listsOf(schema.edges.filter(({ name }) => !isCatalogs(name) || isCatalogs(found?.object.type ?? '')));
    const calls = lists.map((list) => (list.nameless ? incoming(id, list, mostNameless) : { assoc_count: { from: id, type: list.name } }));
    const counts = [];
    while (calls.length > 0) counts.push(...(await tenant.batch(calls.splice(0, mostCalls))));
    return { id, object: found?.object, lists: lists.map((list, i) => ({ ...list, count: counts[i].count })).filter((list) => list.count > 0) };
  });

  const page = memo(async (id, list, cursor) =>
    asPage((await tenant.batch([range(id, list, list.nameless ? mostNameless : pageSize, cursor)]))[0]));

  /** newest gives the first page of each list, with about so many associations in all. */
  const newest = memo(async (id, lists, inAll) => {
    let limit = inAll;
    while (limit > 2 && lists.reduce((sum, list) => sum + Math.min(limit, list.count), 0) > inAll) limit--;
    return (await tenant.batch(lists.map((list) => range(id, list, limit)))).map(asPage);
  });

  const briefs = new Map();
  /** describe gives a Map from each id to {type, name}, which are missing if it has no object. */
  async function describe(ids) {
    const unknown = ids.filter((id) => !briefs.has(id));
    const results = await tenant.batch(unknown.map((id) => ({ object_get: { id } })));
    unknown.forEach((id, i) => briefs.set(id, { type: results[i]?.object.type, name: nameOf(results[i]?.object) }));
    return briefs;
  }

  return { vertex, page, newest, describe };
}

export const nameOf = (object) => [object?.props.name, object?.props.title].find((name) => typeof name === 'string');
