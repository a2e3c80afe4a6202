// A tenant's schema. Names are users' text, so they are kept in arrays and never index an object.

/** isCatalogs says whether a type is one in which the catalogue stores itself. */
export const isCatalogs = (type) => /^catalog[./]/.test(type);

// Neighbours in this order are easy to tell apart.
const hues = [2, 1, 0, 3, 4, 5];

export async function readSchema(tenant, signal) {
  const reply = await tenant.call('schema_get', {}, signal);
  const named = (types) => Object.entries(types ?? {}).map(([name, type]) => ({ ...type, name }));
  const vertices = named(reply.vertices);
  const inOrder = vertices.map((type) => type.name).sort((a, b) => isCatalogs(a) - isCatalogs(b));
  return { vertices, edges: named(reply.edges), hue: (type) => (type ? `hue-${hues[inOrder.indexOf(type) % hues.length]}` : 'hue-none') };
}
