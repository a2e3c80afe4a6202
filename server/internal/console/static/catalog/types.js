// The catalogue's definitions, as far as the console needs them.

export async function readTypes(tenant) {
  const { entityDefs, classificationDefs } = await tenant.call('catalog_types');
  const defs = new Map(entityDefs.map((def) => [def.name, def]));

  /** family is a type with its ancestors. */
  function family(name) {
    const names = new Set([name]);
    for (const one of names) for (const parent of defs.get(one)?.superTypes ?? []) names.add(parent);
    return names;
  }

  /** kind is also the name of the type's icon. */
  function kind(name) {
    const names = family(name);
    if (names.has('Process')) return 'process';
    if (name.startsWith('AtlasGlossary')) return 'term';
    if ([...names].some((one) => one.endsWith('_column'))) return 'column';
    return names.has('DataSet') ? 'table' : 'other';
  }

  const isDate = (name, attribute) =>
    [...family(name)].some((one) => defs.get(one)?.attributeDefs?.some((def) => def.name === attribute && def.typeName === 'date'));

  return {
    entities: [...defs.keys()].filter((name) => !name.startsWith('__')),
    tags: classificationDefs.map((def) => def.name),
    kind,
    isDate,
  };
}
