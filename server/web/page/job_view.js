// A job: its progress, then its result, and the jobs that follow from it.
import { el, fill, heading } from '../common/dom.js';
import { capitalised, moment } from '../common/format.js';
import { inherited, modelText } from '../common/lineage.js';
import { settingsOf } from '../results/job_types.js';
import { originList, resultDocument } from '../results/result.js';
import { get, isActive, send } from './api.js';
import { commandSection } from './commands.js';
import { deleteButton } from './dataset_view.js';
import { canRunAgain, stepLinks } from './following_view.js';
import { advance, planText } from './one_step.js';
import { progressView } from './progress_view.js';
import { problemOf } from './refusal.js';
import { jobName, originsOf } from './sources.js';
import { hasToken } from './token.js';
import { problemText, reworded } from './wording.js';

/** @typedef {import('./sources.js').Origins} Origins */

const DOWNLOAD_GRACE_MS = 60000;

/**
 * A link cannot carry the token, so with one the file is fetched first.
 * @param {string} id
 * @param {string} name
 */
function fileLink(id, name) {
  const href = `v1/jobs/${id}/files/${name}`,
    error = el('span', { class: 'error', role: 'alert' });
  const click = async (/** @type {Event} */ event) => {
    event.preventDefault();
    try {
      const url = URL.createObjectURL(await (await send('GET', href)).blob());
      el('a', { href: url, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(url), DOWNLOAD_GRACE_MS);
    } catch (thrown) {
      fill(error, problemText(problemOf(thrown)));
    }
  };
  return el('li', {}, el('a', { href, download: name, click: hasToken() && click }, name), error);
}

/**
 * @param {Origins} origins
 * @returns {ResultHost['link']}
 */
function originLinker({ dataset }) {
  return (kind, id, name) => {
    const href = `#/${kind}/${id}`;
    if (kind === 'jobs') return el('a', { href }, name);
    if (dataset) return el('a', { href }, dataset.name);
    return id ? `${name} (deleted)` : name;
  };
}

/**
 * @param {Job} job
 * @param {Origins} origins
 */
function jobHeading(job, origins) {
  const { sources, dataset } = origins,
    model = modelText(inherited('model', job, sources));
  return [
    heading('Job', jobName(job, sources), [
      model && el('code', {}, model),
      ...settingsOf(job.spec),
      el('code', {}, job.id),
      moment(job.created_at),
    ]),
    originList(job, sources, dataset?.name, originLinker(origins)),
  ];
}

/**
 * @param {Job} job
 * @param {Origins} origins
 * @param {Content} steps
 */
async function finishedView(job, origins, steps) {
  const { sources } = origins,
    parent = 'coreset' in job.spec && sources[job.spec.coreset ?? ''];
  /** @type {[Result, Plots, Finished['coreset']]} */
  const [result, plots, coreset] = await Promise.all([
    get(`v1/jobs/${job.id}/result`),
    get(`v1/jobs/${job.id}/files/plots.json`),
    parent ? get(`v1/jobs/${parent.id}/result`) : null,
  ]);
  const files = el(
    'ul',
    { class: 'files', 'aria-label': 'Files to download' },
    result.files.map((name) => fileLink(job.id, name)),
  );
  return resultDocument(
    { job, result, plots, sources, coreset },
    {
      actions: el('div', { class: 'actions' }, steps, files),
      link: originLinker(origins),
      reworded,
    },
  );
}

/** @param {Job} job */
function stoppedNotice({ state, error }) {
  return el(
    'div',
    { class: `notice ${state}` },
    el('h2', {}, capitalised(state)),
    el('p', {}, error ? problemText(error) : 'The job was stopped before it had a result.'),
  );
}

/**
 * @param {OpenApi} api
 * @param {string} id
 * @param {AbortSignal} left
 * @param {() => void} reload
 * @returns {Promise<Content>}
 */
export async function jobView(api, id, left, reload) {
  /** @type {Job} */
  const job = await get(`v1/jobs/${id}`),
    origins = await originsOf(job);
  const commands = canRunAgain(job, origins) && commandSection(job);
  if (isActive(job)) {
    const plan = el('p', { class: 'note' }, planText(job));
    return [jobHeading(job, origins), plan, progressView(job, left, reload), commands];
  }
  let hitch;
  try {
    const next = await advance(job);
    if (next) {
      if (!left.aborted) location.replace(`#/jobs/${next}`);
      return jobHeading(job, origins);
    }
  } catch (error) {
    const text = `The next job could not start. ${problemText(problemOf(error))}`;
    hitch = el('p', { class: 'notice failed', role: 'alert' }, text);
  }
  const steps = el(
    'div',
    { class: 'controls' },
    stepLinks(api, job, origins),
    deleteButton('jobs', id, 'Delete this job and its files?'),
  );
  if (job.state === 'succeeded') return [hitch, await finishedView(job, origins, steps), commands];
  return [jobHeading(job, origins), stoppedNotice(job), steps, commands];
}
