// The nodes of the cluster, what is wrong with them, and where each tenant is served.
import { clusterStatus } from '../core/api.js';
import { poll } from '../core/async.js';
import { fill, h } from '../core/dom.js';
import { count, plural } from '../core/format.js';
import { Outage } from '../ui/failure.js';
import { empty, heading, loading } from '../ui/widgets.js';
import { nodeCards, summary } from './nodes.js';
import { withRates } from './rates.js';
import { Tenants } from './tenants.js';

export function clusterPage(tenant, session) {
  if (!session.cluster) {
    return alone('This server is on its own',
      'To serve reads from several, start each with the same MySQL store and ', h('code', '--redis URL'),
      '. To see a cluster with nothing installed, run ', h('code', 'taograph demo --nodes 3'), '.');
  }
  if (session.role !== 'operator') {
    return alone('Only an operator can see the cluster', 'It names every tenant. Sign out, and sign in with an operator’s key.');
  }

  const [problems, tiles, nodes] = [h('div'), h('dl.tiles'), h('div.stack', h('div.card', loading('Asking the nodes…')))];
  const [outage, tenants] = [new Outage('the cluster'), new Tenants()];
  let last;

  poll(1000, tenant.signal, async (signal) => {
    const status = { ...await clusterStatus(signal), time: performance.now() };
    const live = withRates(last, status);
    outage.end();
    // An alert is announced each time that it is drawn.
    if (JSON.stringify(status.problems) !== JSON.stringify(last?.problems)) fill(problems, status.problems.length > 0 && alert(status.problems));
    fill(tiles, summary(live, status.problems));
    fill(nodes, nodeCards(live, status.self));
    tenants.set(status.tenants);
    nodes.hidden = false;
    last = status;
  }, (error) => {
    outage.begin(error);
    nodes.hidden = !last;
  });

  const about = 'Every node as this one sees it, with the load of all tenants. The page refreshes itself each second.';
  return { element: h('div.page', heading('Cluster', about), outage.element, problems, tiles, nodes, tenants.element), update: () => tenants.draw() };
}

const alone = (...content) => ({ element: h('div.card.alone.commands', empty(...content)) });

const mostProblems = 20;

const alert = (problems) => h('div.failure.problems', { role: 'alert' },
  h('strong', `The cluster has ${plural(problems.length, 'problem')}`),
  problems.slice(0, mostProblems).map((problem) => h('p.cause', problem)),
  problems.length > mostProblems && h('p', h('code', 'taograph cluster status'), ` lists ${count(problems.length - mostProblems)} more.`));
