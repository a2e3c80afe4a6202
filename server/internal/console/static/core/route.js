// The state of every view is in the URL's hash, as #/page?tenant=name&more=values.

function parse() {
  const [, page, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash);
  return { page: page || 'overview', params: new URLSearchParams(query) };
}

export const pageName = () => parse().page;
export const param = (name) => parse().params.get(name) ?? '';
export const params = (name) => [...new Set(parse().params.getAll(name))].filter(Boolean);

/** choice reads a parameter that must be one of the options. It is the first by default. */
export const choice = (name, options) => options.find((option) => String(option) === param(name)) ?? options[0];

/** pageNumber counts from 1. */
export const pageNumber = () => (/^[1-9]\d{0,8}$/.test(param('page')) ? Number(param('page')) : 1);

function href(page, query, values) {
  for (const [name, value] of Object.entries(values)) {
    query.delete(name);
    for (const one of [value].flat()) if (one) query.append(name, one);
  }
  return `#/${page}?${query}`;
}

/** link is the address of a page of the present tenant. */
export const link = (page, values = {}) => href(page, new URLSearchParams(), { tenant: param('tenant'), ...values });

/** change sets parameters of the present page, and removes the empty ones. */
export function change(values, { replace = false } = {}) {
  const { page, params } = parse();
  location[replace ? 'replace' : 'assign'](href(encodeURIComponent(page), params, values));
}

/** restart builds the page anew, and so reads everything again. */
export const restart = () => dispatchEvent(new Event('restart'));
