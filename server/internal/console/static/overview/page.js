// The overview: a tenant's sizes, quotas and schema.
import { h } from '../core/dom.js';
import { readSchema } from '../core/schema.js';
import { once } from '../ui/region.js';
import { heading } from '../ui/widgets.js';
import { Sizes } from './sizes.js';
import { types } from './types.js';
import { usage } from './usage.js';

export function overviewPage(tenant) {
  const sizes = new Sizes(tenant);
  const element = h('div.page',
    heading(tenant.name, 'What this tenant holds, and what it may use.', sizes.status),
    sizes.tiles,
    h('div.split',
      once('the schema', tenant.signal, async () => types(await readSchema(tenant), sizes)),
      once('the usage', tenant.signal, async () => usage(await tenant.call('usage')))));
  return { element };
}
