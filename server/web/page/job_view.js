// A job: its progress, then its result, and the jobs that follow from it.
import { el, fill, heading, section } from '../common/dom.js';
import { JOB_TITLES, capitalised, moment, words } from '../common/format.js';
import { resultDocument } from '../results/result.js';
import { get, hasToken, isActive, problemOf, send } from './api.js';
import { commandSection } from './commands.js';
import { deleteButton, finishedFits } from './dataset_view.js';
import { actionButton, problemText } from './form.js';
import { jobName } from './history.js';
import { jobForm } from './job_form.js';

const POLL_SECONDS = 0.5,
  RETRY_MS = 2000,
  DOWNLOAD_GRACE_MS = 60000;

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
      fill(error, problemOf(thrown).detail);
    }
  };
  return el('li', {}, el('a', { href, download: name, click: hasToken() && click }, name), error);
}

/** @param {Job} job */
function nextSteps({ id, type, state }) {
  const step = (/** @type {string} */ name, /** @type {string} */ label) =>
    el('a', { class: 'button', href: `#/jobs/${id}/${name}` }, label);
  return el(
    'div',
    { class: 'controls' },
    type === 'coreset' &&
      state === 'succeeded' && [
        step('posterior', 'Sample its posterior'),
        step('check', 'Check another model'),
      ],
    step('again', 'Change and run again'),
    deleteButton('jobs', id, 'Delete this job and its files?'),
  );
}

/** @param {Job} job */
function jobHeading(job) {
  return heading('Job', jobName(job), [el('code', {}, job.id), moment(job.created_at)]);
}

/**
 * Shows progress until the job ends or the reader leaves.
 * @param {Job} job
 * @param {AbortSignal} left
 * @param {() => void} ended
 */
function progressView(job, left, ended) {
  const bar = el('progress', { 'aria-label': 'Progress' }),
    stage = el('p', { role: 'status' });
  const say = (/** @type {string} */ text) => stage.textContent === text || fill(stage, text);
  (async () => {
    for (let now = job; isActive(now) && !left.aborted;) {
      bar.value = now.progress.fraction;
      say(capitalised(words(now.progress.stage)));
      try {
        now = await get(`v1/jobs/${job.id}?wait=${POLL_SECONDS}`);
      } catch (error) {
        const { status = Infinity, detail } = problemOf(error);
        if (status < 500) break;
        say(`${detail} Trying again…`); // a daemon that restarts takes its jobs up again
        await new Promise((resolve) => {
          setTimeout(resolve, RETRY_MS);
        });
      }
    }
    if (!left.aborted) ended();
  })();
  return [
    jobHeading(job),
    stage,
    el(
      'div',
      { class: 'controls' },
      bar,
      actionButton('Cancel', () => send('POST', `v1/jobs/${job.id}/cancel`)),
    ),
  ];
}

/** @param {Job} job */
async function finishedView(job) {
  /** @type {[Result, Plots]} */
  const [result, plots] = await Promise.all([
    get(`v1/jobs/${job.id}/result`),
    get(`v1/jobs/${job.id}/files/plots.json`),
  ]);
  const files = el(
    'ul',
    { class: 'files', 'aria-label': 'Files to download' },
    result.files.map((name) => fileLink(job.id, name)),
  );
  return resultDocument(
    { job, result, plots },
    el('div', { class: 'actions' }, nextSteps(job), files),
  );
}

/** @param {Job} job */
function stoppedView(job) {
  const { state, error } = job;
  return [
    jobHeading(job),
    el(
      'div',
      { class: `notice ${state}` },
      el('h2', {}, capitalised(state)),
      el('p', {}, error ? problemText(error) : 'The job was stopped before it had a result.'),
    ),
    nextSteps(job),
  ];
}

/**
 * @param {string} id
 * @param {AbortSignal} left
 * @param {() => void} reload
 * @returns {Promise<Content>}
 */
export async function jobView(id, left, reload) {
  /** @type {Job} */
  const job = await get(`v1/jobs/${id}`);
  if (isActive(job)) return [progressView(job, left, reload), commandSection(job)];
  return [
    job.state === 'succeeded' ? await finishedView(job) : stoppedView(job),
    commandSection(job),
  ];
}

/**
 * @param {Draft} spec
 * @returns {Promise<Column[]>}
 */
async function columnsFor({ type, dataset, coreset }) {
  if (type === 'posterior' && coreset) return [];
  return (await get(`v1/datasets/${dataset ?? (await get(`v1/jobs/${coreset}`)).spec.dataset}`))
    .columns;
}

/**
 * The form for a job that follows from job `id`.
 * @param {OpenApi} api
 * @param {string} id
 * @param {string} step again, posterior or check
 * @returns {Promise<Content>}
 */
export async function followingView(api, id, step) {
  /** @type {{spec: Draft}} */
  const { spec } = await get(`v1/jobs/${id}`),
    again = step === 'again';
  const fixed = again
    ? { type: spec.type, dataset: spec.dataset ?? undefined, coreset: spec.coreset ?? undefined }
    : { type: step, coreset: id };
  const [columns, fits] = await Promise.all([columnsFor(fixed), finishedFits()]);
  const title = {
    posterior: 'Sample the coreset’s posterior',
    check: 'Check the coreset under another model',
  };
  return [
    heading(
      JOB_TITLES[/** @type {Job['type']} */ (fixed.type)],
      again ? 'Change and run again' : title[/** @type {keyof title} */ (step)],
      [['From ', el('a', { href: `#/jobs/${id}` }, id)]],
    ),
    section(
      'Settings',
      '',
      jobForm(api, fixed, { columns, fits, earlier: again ? spec : { model: spec.model } }),
    ),
  ];
}
