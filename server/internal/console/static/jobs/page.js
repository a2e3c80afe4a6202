// The jobs that are running, and those of the last week.
import { poll } from '../core/async.js';
import { fill, h } from '../core/dom.js';
import { count, duration, shorten, time } from '../core/format.js';
import { change, choice, pageNumber } from '../core/route.js';
import { Outage } from '../ui/failure.js';
import { offsetPager } from '../ui/pager.js';
import { empty, heading, loading, segments, table } from '../ui/widgets.js';

const pageSize = 50;
const states = [['', 'All'], ['running', 'Running'], ['done', 'Done'], ['failed', 'Failed'], ['cancelled', 'Cancelled']];
const tones = new Map([['running', 'busy'], ['done', 'good'], ['failed', 'bad']]);

export function jobsPage(tenant) {
  const [tools, list, outage] = [h('div'), h('div.card', loading('Loading the jobs…')), new Outage('the jobs')];
  let jobs;

  const chosen = () => choice('state', states.map(([value]) => value));

  function update() {
    fill(tools, segments('State', states, chosen(), (state) => change({ state, page: '' })));
    draw();
  }

  function draw() {
    const state = chosen();
    if (jobs) fill(list, listing(jobs.filter((job) => !state || job.state === state), state));
  }

  poll(2000, tenant.signal, async (signal) => {
    const fresh = (await tenant.call('job_list', {}, signal)).jobs.sort(runningThenNewest);
    outage.end();
    list.hidden = false;
    if (JSON.stringify(fresh) === JSON.stringify(jobs)) return; // spares a reader's selection
    jobs = fresh;
    draw();
  }, (error) => {
    outage.begin(error);
    list.hidden = !jobs;
  });

  const about = 'Work too large for one commit: what is running, and what ended in the last week. The list refreshes itself.';
  return { element: h('div.page', heading('Jobs', about, tools), outage.element, list), update };
}

const runningThenNewest = (a, b) => (b.state === 'running') - (a.state === 'running') || Date.parse(b.created) - Date.parse(a.created);

function listing(jobs, state) {
  if (jobs.length === 0) {
    return empty(state ? `No ${state} jobs` : 'No jobs', 'Building an index starts one. So does deleting, hiding or purging an id with many associations.');
  }
  const page = jobs.slice((pageNumber() - 1) * pageSize, pageNumber() * pageSize);
  const headings = [['Job', 'wide'], ['State'], ['Scanned', 'number'], ['Changed', 'number'], ['Started', 'tight'], ['Ran for', 'number']];
  return [table(headings, page.map(row)), offsetPager(pageSize, page.length, jobs.length)];
}

const row = (job) => [
  [
    h('div', h('span.strong.sentence', job.kind.replaceAll('_', ' ')), ' ', h('code', { title: job.target }, shorten(job.target, 80))),
    h('div.small.muted', job.id),
    job.reason && h('div.reason', job.reason),
  ],
  // A job does not know how much is left, so its bar has no end.
  [h('span.badge', { class: tones.get(job.state) }, job.state), job.state === 'running' && h('div.working', { role: 'progressbar', 'aria-label': 'Running' })],
  count(job.scanned),
  count(job.changed),
  time(job.created),
  duration((Date.parse(job.updated) - Date.parse(job.created)) / 1000),
];
