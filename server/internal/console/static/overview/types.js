// The schema as tables, with the catalogue's own types folded away.
import { fill, h } from '../core/dom.js';
import { count, plural } from '../core/format.js';
import { link } from '../core/route.js';
import { isCatalogs } from '../core/schema.js';
import { capped, card, empty, meter, table } from '../ui/widgets.js';

export function types(schema, sizes) {
  const tables = (wanted) => {
    const [vertices, edges] = [schema.vertices, schema.edges].map((all) => all.filter(({ name }) => wanted(name)));
    const vertex = (type) => [
      h('a.typed', { href: link('explore', { type: type.name }), class: schema.hue(type.name) }, type.name),
      chips(vertexTraits(type)),
    ];
    const edge = (type) => [h('span.strong', type.name), chips(edgeTraits(type))];
    return {
      length: vertices.length + edges.length,
      cards: [
        vertices.length > 0 && card('Object types', null, sized(sizes, 'vertices', 'Objects', vertices, vertex)),
        edges.length > 0 && card('Association types', null, sized(sizes, 'edges', 'Associations', edges, edge)),
      ],
    };
  };
  const [own, catalogs] = [tables((name) => !isCatalogs(name)), tables(isCatalogs)];
  return h('div.stack',
    own.length > 0 ? own.cards : h('div.card', empty('This tenant has no types yet', 'Declare some with ', h('code', 'taograph schema apply FILE'), '.')),
    catalogs.length > 0 && h('details.fold', h('summary', `The catalogue’s own ${plural(catalogs.length, 'type')}`), h('div.stack', catalogs.cards)));
}

function sized(sizes, kind, title, types, describe) {
  const element = h('div.types');
  sizes.watch((all) => {
    const size = (type) => all?.[kind].get(type.name);
    const largest = Math.max(1, ...types.map((type) => size(type) ?? 0));
    const row = (type) => [
      ...describe(type),
      size(type) === undefined ? '–' : count(size(type)),
      meter((size(type) ?? 0) / largest),
    ];
    fill(element, capped(types, 50, (some) => table([['Type'], ['Declares'], [title, 'number'], ['', 'share']], some.map(row))));
  });
  return element;
}

function chips(traits) {
  const all = traits.flat().filter(Boolean);
  if (all.length === 0) return h('span.muted', 'free-form');
  return capped(all, 12, (some) => h('div.chips', some.map(([kind, text]) => h('span.chip', h('span.muted', kind), text && ` ${text}`))));
}

const properties = (type) => Object.entries(type.properties ?? {}).map(([name, { type, cardinality, required }]) =>
  [[required && 'required', type, cardinality !== 'single' && cardinality].filter(Boolean).join(' '), name]);

const vertexTraits = (type) => [
  (type.indexes ?? []).map(({ name, on, unique, ordered }) =>
    [[unique && 'unique', ordered && 'ordered', 'index'].filter(Boolean).join(' '), `${name} (${on.join(', ')})`]),
  properties(type),
];

const edgeTraits = (type) => [
  [
    type.inverse && ['inverse', type.inverse],
    type.symmetric && ['symmetric'],
    type.one_way && ['one way'],
    type.multiplicity && type.multiplicity !== 'simple' && [type.multiplicity.replaceAll('_', ' ')],
    type.from && ['from', type.from],
    type.to && ['to', type.to],
    type.tombstones && ['tombstones', type.tombstones],
  ],
  (type.filters ?? []).map((field) => ['filter', field]),
  properties(type),
];
