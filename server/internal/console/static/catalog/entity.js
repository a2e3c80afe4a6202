// One entity: its lineage, columns, tags, attributes and relationships.
import { h, setTitle } from '../core/dom.js';
import { count, shorten, time } from '../core/format.js';
import { link, param } from '../core/route.js';
import { once } from '../ui/region.js';
import { clipped, fields } from '../ui/values.js';
import { capped, card } from '../ui/widgets.js';
import { describe, emblem, entityLink, marks, nameOf, tag, textOf } from './header.js';
import { lineageCard } from './lineage.js';
import { inWords, relatedCard } from './related.js';
import { readTypes } from './types.js';

const mostRelated = 5;
const mostSources = 100;

export function entityPage(tenant) {
  let parts = [];
  const update = () => parts.forEach((part) => part?.update());
  const element = once('the entity', tenant.signal, async () => {
    const [{ entities: [entity] }, types] = await Promise.all([
      tenant.call('catalog_get', { refs: [{ guid: param('guid') }], mostRelated }),
      readTypes(tenant),
    ]);
    const kind = types.kind(entity.typeName);
    const relations = relationsOf(entity);
    const name = nameOf(entity);
    setTitle(shorten(name, 60), tenant.name);
    parts = [
      ['table', 'column', 'process'].includes(kind) ? lineageCard(tenant, types, entity) : null,
      relations.some((relation) => relation.many) ? relatedCard(tenant, types, entity, relations) : null,
    ];
    update();
    const [lineage, list] = parts;
    const own = attributes(entity, types);
    return h('div.page', title(entity, name, kind, relations), lineage?.element,
      h('div.split', list?.element ?? own, h('div.stack', tags(tenant, entity), list && own, relationships(relations, list))));
  });
  return { element, update };
}

/** relationsOf gives {name, refs, total, many} for each relationship attribute that is set. */
function relationsOf(entity) {
  const totals = new Map(Object.entries(entity.relatedCounts ?? {}));
  return Object.entries(entity.relationshipAttributes ?? {})
    .map(([name, value]) => {
      const refs = [value ?? []].flat();
      return { name, refs, total: totals.get(name) ?? refs.length, many: Array.isArray(value) };
    })
    .filter(({ total }) => total > 0);
}

function title(entity, name, kind, relations) {
  const parent = relations.find(({ name, many }) => !many && ['dataset', 'table', 'db', 'instance', 'anchor'].includes(name));
  return h('div.title',
    h('nav.crumbs', { 'aria-label': 'Where this is' }, h('a', { href: link('catalog') }, 'Catalogue'), parent && entityLink(parent.refs[0]), h('span', entity.typeName)),
    h('div.row', emblem(kind), h('h1', shorten(name, 160)), marks(entity), entity.isIncomplete && h('span.badge.warn', 'only referred to')),
    describe(entity) && clipped('p', describe(entity)));
}

function attributes(entity, types) {
  const related = new Set(Object.keys(entity.relationshipAttributes ?? {}));
  const stamp = (when, who) => when && `${time(when)}${who ? ` by ${who}` : ''}`;
  const own = Object.entries(entity.attributes)
    .filter(([name, value]) => value !== null && !related.has(name) && !['name', 'description'].includes(name))
    .map(([name, value]) => [name, types.isDate(entity.typeName, name) ? time(value) : value]);
  const kept = [
    ['Also named', entity.aliases?.join('\n')],
    ['Created', stamp(entity.createTime, entity.createdBy)],
    ['Updated', stamp(entity.updateTime, entity.updatedBy)],
    ['GUID', h('code', entity.guid)],
  ].filter(([, value]) => value);
  const more = [entity.customAttributes, entity.businessAttributes].flatMap((values) => Object.entries(values ?? {}));
  return card('Attributes', null, h('div.body', fields([...own, ...more, ...kept])));
}

function tags(tenant, { guid, classifications = [] }) {
  if (classifications.length === 0) return null;
  return card('Tags', null, once('the tags', tenant.signal, async () => {
    const guids = [...new Set(classifications.map((c) => c.entityGuid))].filter((source) => source !== guid).slice(0, mostSources);
    const { headers = [] } = guids.length > 0 ? await tenant.call('catalog_get', { refs: guids.map((guid) => ({ guid })), headers: true, skipMissing: true }) : {};
    const origin = ({ entityGuid, propagate }) => {
      if (entityGuid === guid) return propagate === false ? 'Put here, and kept here' : 'Put here, and passed downstream';
      const source = headers.find((header) => header.guid === entityGuid) ?? { guid: entityGuid };
      return ['From ', entityLink(source, textOf(source, 'qualifiedName') || nameOf(source))];
    };
    return capped(classifications, 10, (some) => h('ul.body.origins', some.map((c) => {
      const values = Object.entries(c.attributes ?? {}).filter(([, value]) => value !== null);
      return h('li', tag(c.typeName, c.entityGuid !== guid), h('span.muted', origin(c)), values.length > 0 && fields(values));
    })));
  }));
}

function relationships(relations, list) {
  if (relations.length === 0) return null;
  const item = (ref) => h('li', { class: ref.entityStatus === 'DELETED' && 'deleted' }, entityLink(ref, ref.typeName.endsWith('_column') && ref.qualifiedName || nameOf(ref)));
  const all = (name, total) => h('button.quiet', { onclick: () => list.open(name) }, `List all ${count(total)}`);
  return card('Relationships', null, h('div.body.relations', relations.map(({ name, refs, total }) => h('div',
    h('h3', inWords(name)),
    total > refs.length || (name === 'columns' && list) ? all(name, total) : h('ul', refs.map(item))))));
}
