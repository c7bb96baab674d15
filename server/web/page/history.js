// The side list of datasets and jobs.
import { button, byId, el, fill } from '../common/dom.js';
import { JOB_TITLES, counted, moment, words } from '../common/format.js';
import { get, isActive } from './api.js';

const HISTORY_PAGE = 12,
  HISTORY_REFRESH_MS = 2000;
const pagesShown = { datasets: 1, jobs: 1 };
let historyTimer = 0,
  latestRefresh = 0;

/** @param {'datasets' | 'jobs'} kind */
async function listed(kind) {
  const items = [];
  let next = '';
  for (let page = 0; page < pagesShown[kind] && next !== null; page++) {
    const reply = await get(
      `v1/${kind}?limit=${HISTORY_PAGE}${next && `&after=${encodeURIComponent(next)}`}`,
    );
    items.push(...reply.items);
    next = reply.next;
  }
  return { items, hasMore: next !== null };
}

/** @param {Job} job */
export function jobName({ type, spec }) {
  const model = 'model' in spec && spec.model;
  return [JOB_TITLES[type], model && words(model.family)].filter(Boolean).join(', ');
}

/**
 * @param {'datasets' | 'jobs'} kind
 * @param {{items: any[], hasMore: boolean}} list
 * @param {(item: any) => [Content, Content]} describe
 */
function historyList(kind, { items, hasMore }, describe) {
  const entries = items.map((item) => {
    const href = `#/${kind}/${item.id}`,
      [name, note] = describe(item);
    return el(
      'li',
      {},
      el(
        'a',
        { href, id: `to-${item.id}`, 'aria-current': location.hash.startsWith(href) && 'page' },
        name,
        el('span', { class: 'note' }, note),
      ),
    );
  });
  const more = button(
    `More ${kind}`,
    () => {
      pagesShown[kind]++;
      refreshHistory();
    },
    'plain',
  );
  more.id = `more-${kind}`;
  return [
    el('h2', { class: 'eyebrow' }, kind),
    items.length ? el('ul', {}, entries) : el('p', { class: 'note' }, 'None yet.'),
    hasMore && more,
  ];
}

/** It goes on refreshing while a job is active. After a failure, the list stays as it was. */
export async function refreshHistory() {
  clearTimeout(historyTimer);
  const refresh = ++latestRefresh;
  const lists = await Promise.all([listed('datasets'), listed('jobs')]).catch(() => null);
  if (!lists || refresh !== latestRefresh) return;
  const [datasets, jobs] = lists,
    side = byId('history');
  const focused = side.querySelector(':focus')?.id;
  fill(
    side,
    historyList('datasets', datasets, (/** @type {Dataset} */ { name, rows, columns }) => [
      name,
      `${counted(rows, 'row')}, ${counted(columns.length, 'column')}`,
    ]),
    historyList('jobs', jobs, (/** @type {Job} */ job) => [
      jobName(job),
      [
        job.state !== 'succeeded' && [el('b', { class: job.state }, job.state), ' · '],
        datasets.items
          .filter(({ id }) => 'dataset' in job.spec && id === job.spec.dataset)
          .map(({ name }) => `${name} · `),
        el('time', {}, moment(job.created_at, false)),
      ],
    ]),
  );
  if (focused) document.getElementById(focused)?.focus();
  if (jobs.items.some(isActive)) historyTimer = setTimeout(refreshHistory, HISTORY_REFRESH_MS);
}
