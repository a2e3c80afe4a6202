// Starts the console: gets the session, and shows the page that the URL names.
import { bar } from './bar.js';
import { entityPage } from './catalog/entity.js';
import { searchPage } from './catalog/search.js';
import { clusterPage } from './cluster/page.js';
import * as api from './core/api.js';
import { fill, h, setTitle } from './core/dom.js';
import { shorten } from './core/format.js';
import { change, link, pageName, param, restart } from './core/route.js';
import { explorePage } from './explore/page.js';
import { jobsPage } from './jobs/page.js';
import { loadPage } from './load/page.js';
import { overviewPage } from './overview/page.js';
import { signIn } from './signin.js';
import { failure } from './ui/failure.js';
import { empty, loading, notice } from './ui/widgets.js';

// A page is built by build(tenant, session), which returns {element, update}. It is built anew when the
// tenant or its subject changes. Any other change of the URL calls update.
const pages = new Map([
  ['overview', { build: overviewPage, title: 'Overview' }],
  ['explore', { build: explorePage, title: 'Explore', subject: 'id' }],
  ['catalog', { build: searchPage, title: 'Catalogue' }],
  ['entity', { build: entityPage, title: 'Catalogue', subject: 'guid' }],
  ['load', { build: loadPage, title: 'Load' }],
  ['jobs', { build: jobsPage, title: 'Jobs' }],
  ['cluster', { build: clusterPage, title: 'Cluster' }],
]);

const main = document.getElementById('main');
let session;
let shown;
let life = new AbortController();

/** clear ends the present page's requests, and returns the signal of the next. */
function clear() {
  life.abort();
  life = new AbortController();
  shown = undefined;
  fill(document.getElementById('bar'), bar(session));
  return life.signal;
}

async function start() {
  session = undefined;
  const signal = clear();
  fill(main, loading('Connecting…'));
  try {
    session = await api.session(signal);
  } catch (error) {
    if (!signal.aborted) fill(main, h('div.card.alone', failure('the console', error, start)));
    return;
  }
  // Drawings measure their labels, so the font comes first. The system's will do if it fails.
  await document.fonts.load('1em "Inter Console"').catch(() => {});
  route();
}

function route() {
  if (!session) return;
  if (!param('tenant') && session.tenants.length > 0) {
    const first = session.tenants.find(({ name }) => name === 'default') ?? session.tenants[0];
    change({ tenant: first.name }, { replace: true });
  }
  const page = pages.get(pageName());
  const identity = JSON.stringify([pageName(), param('tenant'), page?.subject && param(page.subject)]);
  if (shown?.identity !== identity) {
    const isFirst = !shown;
    const signal = clear();
    const tenant = session.tenants.find(({ name }) => name === param('tenant'));
    setTitle(page?.title, tenant?.name);
    shown = { identity, ...(page && tenant ? page.build(new api.Tenant(tenant.name, signal), session) : nowhere(page)) };
    fill(main, tenant && tenant.state !== 'active' && notice(`This tenant is ${tenant.state}. Most calls to it are refused.`), shown.element);
    scrollTo(0, 0);
    if (!isFirst && document.activeElement === document.body) main.focus({ preventScroll: true });
  }
  shown.update?.();
}

function nowhere(page) {
  const content = page
    ? empty(`There is no tenant “${shorten(param('tenant'), 60)}” here`,
      session.keys ? 'It does not exist, or your key is for another. ' : '', 'Pick a tenant above, or reload if it is new.')
    : empty('There is no such page', 'The link may be damaged. ', h('a', { href: link('overview') }, 'Go to the overview'), '.');
  return { element: h('div.card.alone', content) };
}

addEventListener('unauthenticated', ({ detail: error }) => {
  const refusal = api.key.get() && error.message;
  api.key.forget();
  session = undefined;
  clear();
  setTitle('Sign in');
  fill(main, signIn(refusal, restart));
  main.querySelector('input').focus();
});
addEventListener('restart', start);
addEventListener('hashchange', route);
start();
