// A posterior in one step: a coreset and its posterior. Until that one's verdict is good, a coreset
// at a tenth of the KL follows, and then all rows. client/commands/fitting.c does the same.
import { isActive, send, sendOnce } from './api.js';
import { selectControl } from './controls.js';
import { field } from './form.js';
import { problemOf } from './refusal.js';

/**
 * What is to follow a job. `posterior` is the request on all rows, and `coreset` the latest
 * coreset's spec. `verdict` is that of the last posterior, which fell short. If the next job
 * `isRefused`, only the job's view tries again, and tells why.
 * @typedef {{posterior: Draft, coreset?: Draft, targetKl?: number, verdict?: string,
 *   isRefused?: boolean}} Plan
 */

const PLANS_KEY = 'bcore-plans',
  PLAN_POLL_MS = 2000;

/** @returns {Record<string, Plan>} by the job that each waits for */
function keptPlans() {
  return JSON.parse(sessionStorage.getItem(PLANS_KEY) ?? '{}');
}

/**
 * @param {string} id
 * @param {Plan} [plan]
 */
function keepPlan(id, plan) {
  sessionStorage.setItem(PLANS_KEY, JSON.stringify({ ...keptPlans(), [id]: plan }));
}

/** The form's choice between this and all rows. It is no field of the API. */
export function rowsField() {
  return field(
    '/rows',
    selectControl([
      ['automatic', 'as few as will do'],
      ['all', 'all'],
    ]),
    { hint: 'A coreset comes first, and more rows follow unless the verdict is good.' },
  );
}

/**
 * @param {Draft} posterior the request on all rows
 * @returns {Promise<Job>} the first job
 */
export async function startOneStep(posterior) {
  const { dataset, model, missing, seed } = posterior;
  const coreset = { type: 'coreset', dataset, model, missing, seed, algorithm: 'auto' };
  const job = await (await send('POST', 'v1/jobs', coreset)).json();
  keepPlan(job.id, { posterior, coreset, targetKl: job.spec.target_kl });
  return job;
}

/**
 * @param {Job} job which succeeded
 * @param {Plan} plan
 * @param {typeof send} request
 * @returns {Promise<[Draft, Plan] | undefined>}
 */
async function nextStep(job, plan, request) {
  const { posterior, coreset, targetKl = NaN } = plan;
  if (job.type === 'coreset') {
    const settled = { dataset: undefined, model: undefined, missing: undefined };
    return [{ ...posterior, ...settled, coreset: job.id }, plan];
  }
  if (!coreset) return undefined;
  // More rows cure no fault of the chains, so the coreset's own verdict decides.
  const { verdict } = (await (await request('GET', `v1/jobs/${job.id}/result`)).json()).quality;
  if (verdict === 'good') return undefined;
  if (plan.verdict || !targetKl) return [posterior, { posterior, verdict }];
  return [
    { ...coreset, target_kl: targetKl / 10 },
    { ...plan, verdict },
  ];
}

/**
 * Submits the job that follows one that has ended, if any. Asking twice makes one job.
 * @param {Job} job
 * @returns {Promise<string | undefined>} its id
 */
export async function advance(job, request = send) {
  const plan = keptPlans()[job.id];
  if (!plan || isActive(job)) return undefined;
  const step = job.state === 'succeeded' && (await nextStep(job, plan, request));
  const once = { 'Idempotency-Key': `after-${job.id}` };
  const next = step && (await (await request('POST', 'v1/jobs', step[0], once)).json());
  if (step) keepPlan(next.id, step[1]);
  keepPlan(job.id);
  return next ? next.id : undefined;
}

/**
 * Where an active job stands in its plan, if it has one.
 * @param {Job} job
 */
export function planText({ id, type }) {
  const { posterior, coreset, verdict } = keptPlans()[id] ?? {};
  if (!posterior) return undefined;
  const shortfall = verdict ? `The last posterior’s verdict was ${verdict}. ` : '';
  if (!coreset) return `${shortfall}This one uses all rows.`;
  const which = verdict ? 'a closer coreset' : 'a coreset';
  return type === 'coreset'
    ? `${shortfall}First comes ${which}, and then its posterior. Keep this tab open.`
    : `${shortfall}This samples ${which}. More rows follow unless the verdict is good.`;
}

/** Carries on the plans whose jobs are out of sight. A job's own view carries on its plan. */
export async function attendToPlans() {
  for (const [id, plan] of Object.entries(keptPlans())) {
    if (plan.isRefused || location.hash === `#/jobs/${id}`) continue;
    try {
      await advance(await (await sendOnce('GET', `v1/jobs/${id}`)).json(), sendOnce);
    } catch (error) {
      if ([404, 409, 422].includes(problemOf(error).status ?? 0)) {
        keepPlan(id, { ...plan, isRefused: true });
      }
    }
  }
  setTimeout(attendToPlans, PLAN_POLL_MS);
}
