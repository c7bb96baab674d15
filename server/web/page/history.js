// The side list of datasets and jobs.
import { button, byId, el, fill } from '../common/dom.js';
import { counted, moment } from '../common/format.js';
import { isActive, sendOnce } from './api.js';
import { problemOf } from './refusal.js';
import { described, noteSeen } from './sources.js';

const HISTORY_PAGE = 12,
  BUSY_REFRESH_MS = 2000,
  IDLE_REFRESH_MS = 15000;
const pagesShown = { datasets: 1, jobs: 1 },
  staleNotice = el('p', { class: 'error', role: 'status' });
let historyTimer = 0,
  latestRefresh = 0;

/** @param {'datasets' | 'jobs'} kind */
async function listed(kind) {
  const items = [];
  let next = '';
  for (let page = 0; page < pagesShown[kind] && next !== null; page++) {
    const path = `v1/${kind}?limit=${HISTORY_PAGE}${next && `&after=${encodeURIComponent(next)}`}`;
    const reply = await (await sendOnce('GET', path)).json();
    items.push(...reply.items);
    next = reply.next;
  }
  noteSeen(items);
  return { items, hasMore: next !== null };
}

/**
 * @param {'datasets' | 'jobs'} kind
 * @param {{items: any[], hasMore: boolean}} list
 * @param {[name: Content, note: Content][]} descriptions
 */
function historyList(kind, { items, hasMore }, descriptions) {
  const entries = items.map((item, i) => {
    const href = `#/${kind}/${item.id}`,
      [name, note] = descriptions[i];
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

/**
 * @param {Dataset} dataset
 * @returns {[Content, Content]}
 */
function datasetEntry({ name, rows, columns, created_at }) {
  const size = `${counted(rows, 'row')}, ${counted(columns.length, 'column')}`;
  return [name, `${size} · ${moment(created_at, false)}`];
}

/**
 * @param {Job} job
 * @returns {Promise<[Content, Content]>}
 */
async function jobEntry(job) {
  const { name, model, details } = await described(job);
  return [
    [name, model && el('code', {}, model)],
    [job.state !== 'succeeded' && [el('b', { class: job.state }, job.state), ' · '], details],
  ];
}

async function historyLists() {
  const [datasets, jobs] = await Promise.all([listed('datasets'), listed('jobs')]);
  const lists = el(
    'div',
    {},
    historyList('datasets', datasets, datasets.items.map(datasetEntry)),
    historyList('jobs', jobs, await Promise.all(jobs.items.map(jobEntry))),
  );
  return { lists, isBusy: jobs.items.some(isActive) };
}

/** @param {HTMLElement} lists */
function showHistory(lists) {
  const side = byId('history'),
    focused = side.querySelector(':focus')?.id;
  if (lists.isEqualNode(side.lastChild)) return;
  fill(side, staleNotice, lists);
  if (focused) document.getElementById(focused)?.focus();
}

/** It goes on while the tab is in sight: often while a job is active or the daemon is away. */
export async function refreshHistory() {
  clearTimeout(historyTimer);
  const refresh = ++latestRefresh;
  if (document.hidden) return;
  let wait = BUSY_REFRESH_MS;
  try {
    const { lists, isBusy } = await historyLists();
    if (refresh !== latestRefresh) return;
    fill(staleNotice);
    showHistory(lists);
    if (!isBusy) wait = IDLE_REFRESH_MS;
  } catch (error) {
    if (refresh !== latestRefresh) return;
    const cause = problemOf(error).status === 401 ? 'needs its token' : 'does not answer';
    const notice = `The daemon ${cause}, so this list may be out of date.`;
    if (!staleNotice.isConnected) byId('history').prepend(staleNotice);
    if (staleNotice.textContent !== notice) fill(staleNotice, notice);
  }
  historyTimer = setTimeout(refreshHistory, wait);
}
